"""Opening a file: its decompressed bytes, and blocks of whole lines."""

import codecs
import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import pyarrow as pa

from posterity.errors import InputError
from posterity.events import limits
from posterity.events.files.paths import STANDARD_INPUT, File

BLOCK_BYTES = 12 * 2**20
_HEAD_BYTES = 2**16
_COMPRESSION = {rb"\x1f\x8b": "gzip", rb"\x28\xb5\x2f\xfd": "zstd", rb"BZh\d1AY": "bz2", rb"\x04\x22\x4d\x18": "lz4"}


class Opened(NamedTuple):
    file: File
    stream: Any
    """Decompressed, and at its start."""
    head: bytes
    is_seekable: bool
    done: Callable[[], int]
    """How many of the file's bytes have been read."""


@contextmanager
def opened(file: File) -> Iterator[Opened]:
    with ExitStack() as stack:
        raw: Any = sys.stdin.buffer if file.name == STANDARD_INPUT else None
        if file.remote is not None:
            raw = stack.enter_context(file.remote[0].open_input_file(file.remote[1]))
        elif raw is None:
            raw = stack.enter_context(open(file.name, "rb"))
        stream = io.BufferedReader(raw, _HEAD_BYTES)
        codec = next((name for magic, name in _COMPRESSION.items() if re.match(magic, stream.peek())), None)
        if codec is not None:
            stream = io.BufferedReader(pa.CompressedInputStream(stream, codec), _HEAD_BYTES)
        yield Opened(file, stream, stream.peek(), file.size > 0 and codec is None, raw.tell if file.size else int)


def utf8_chunks(source: Opened, encoding: str | None) -> Iterator[bytes]:
    """The text as UTF-8, without a byte-order mark."""
    encoding = encoding or json.detect_encoding(source.head)
    if encoding in ("utf-8", "utf-8-sig"):
        source.stream.read(3 if source.head.startswith(b"\xef\xbb\xbf") else 0)
        yield from iter(lambda: source.stream.read(BLOCK_BYTES) + source.stream.readline(_HEAD_BYTES), b"")
        return
    try:
        for text in codecs.iterdecode(iter(lambda: source.stream.read(BLOCK_BYTES), b""), encoding):
            yield text.encode()
    except UnicodeError:
        raise wrong_encoding(source.file, encoding) from None


def wrong_encoding(file: File, encoding: str = "UTF-8") -> InputError:
    return InputError(f'{file.name} is not {encoding} text: set the source\'s encoding, such as "cp1252".')


def after_last_line(data: bytes) -> int:
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1


def blocks(chunks: Iterator[bytes], cut: Callable[[bytes], int] = after_last_line) -> Iterator[bytes]:
    """Whole records, which end where `cut` says. Of one past the size limit, only enough to show that is kept."""
    data = next(chunks, b"")
    for chunk in chunks:
        end = cut(data)
        if end or (len(data) > limits.RECORD_BYTES and (end := after_last_line(data))):
            yield data[:end]
        data = data[end : end + limits.RECORD_BYTES + 1] + chunk
    if data:
        yield data
