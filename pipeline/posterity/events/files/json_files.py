"""JSON Lines, a JSON array, and objects printed over several lines each."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from posterity.errors import InputError
from posterity.events.batch import Batch
from posterity.events.files.json_blocks import Lines, parse_lines, parse_values
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened, blocks, utf8_chunks
from posterity.events.json_values import JsonParser

_ARRAY_ROWS = 65_536
_ARRAY = re.compile(rb"\s*\[\s*(?:\{|\]\s*\Z)")
_INDENTED = re.compile(rb'\s*\{[ \t]*\r?\n[ \t]+"')
_NOT_FINITE = re.compile(rb'("(?:[^"\\]++|\\.)*+")|(NaN|-?Infinity)')


def json_parts(source: Opened, request: Request) -> Iterator[Part]:
    chunks = utf8_chunks(source, request.encoding)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    batches: Iterator[Any]
    parse: Callable[[Any, JsonParser], Batch] = parse_values
    if _ARRAY.match(head):
        batches = _elements(b"".join(chunks), source.file.name)
    elif _INDENTED.match(head):
        batches = (re.split(rb"(?<=\n\})", block) for block in blocks(chunks, _after_last_object))
    else:
        batches, parse = map(Lines, blocks(chunks)), parse_lines
    first_row = 1
    for values in batches:
        yield Part(first_row, len(values), source.done(), partial(parse, values, request.json))
        first_row += len(values)


def _after_last_object(data: bytes) -> int:
    return data.rfind(b"\n}") + 2 if b"\n}" in data else 0


def _elements(text: bytes, name: str) -> Iterator[list[bytes]]:
    if b"NaN" in text or b"Infinity" in text:
        text = _NOT_FINITE.sub(lambda found: found[1] or b'"%s"' % found[2], text)
    try:
        elements = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} starts as a JSON array, but is not one: {error}.") from None
    for start in range(0, len(elements), _ARRAY_ROWS):
        yield list(map(bytes, elements[start : start + _ARRAY_ROWS]))
