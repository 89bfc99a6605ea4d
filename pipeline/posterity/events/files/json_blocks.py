"""A block of JSON Lines. Arrow parses the regular lines, since it leaves the other threads free to run.

It is given only the types that it reads exactly as `JsonParser` does, and whatever it refuses goes to that.
"""

import io
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import json as arrow_json

from posterity.events import limits
from posterity.events.batch import Batch, Group
from posterity.events.fields import FrameFields, paths_in, roots_of
from posterity.events.json_values import JsonParser, whole_object

_TYPES = {str: pa.string(), int: pa.int64(), bool: pa.bool_()}
_LINES_SAMPLED = 200
_AFTER_N = (b"u", b"l", b"l", b",]} ")
_AFTER_BACKSLASH = (b"u", b"0123456789abcefABCEF", *[b"0123456789abcdefABCDEF"] * 3)
_BYTES_IN_CACHE = 2**18
_BLANK = b" \t\r\n\x1a"


class Lines:
    """A block, and where its lines end."""

    def __init__(self, block: bytes) -> None:
        self.block = block if b"\n" in block else block.replace(b"\r", b"\n")
        self.data = np.frombuffer(self.block, np.uint8)
        self.ends = np.append(self.places(lambda data: data[:-1] == ord("\n")), len(block) - self.block.endswith(b"\n"))
        self.starts = np.concatenate([[0], self.ends[:-1] + 1])

    def __len__(self) -> int:
        return len(self.ends)

    def places(self, test: Callable[[NDArray[np.uint8]], NDArray[np.bool_]]) -> NDArray[np.intp]:
        """Where a test holds. It is given pieces that overlap by a byte, and answers for all but the last byte."""
        starts = range(0, len(self.data), _BYTES_IN_CACHE)
        return np.concatenate([np.flatnonzero(test(self.data[at : at + _BYTES_IN_CACHE + 1])) + at for at in starts])

    def at(self, rows: Any) -> list[bytes]:
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.block[start:end].strip() for start, end in spans]

    def all(self) -> list[bytes]:
        return io.BytesIO(self.block).readlines()


def parse_lines(lines: Lines, parser: JsonParser) -> Batch:
    regular = _regular(lines)
    odd = np.flatnonzero(~regular)
    is_worthwhile = len(lines) > max(10 * len(odd), _LINES_SAMPLED)
    frame = _by_arrow(lines, odd, parser) if is_worthwhile else None
    if frame is None:
        return parse_values(lines.all(), parser)
    groups = [Group(pl.Series("row", np.flatnonzero(regular).astype(np.uint32)), _ArrowFields(frame, lines))]
    others = parse_values(lines.at(odd), parser)
    groups += [
        Group(pl.Series("row", odd, pl.UInt32).gather(rows), fields) for rows, fields in others.groups if len(rows)
    ]
    failures = {int(odd[row]): reason for row, reason in others.failures.items()}
    return Batch(groups, failures, lambda rows: lines.at(list(rows)))


def parse_values(values: Sequence[bytes], parser: JsonParser) -> Batch:
    group, failures = parser.parse(values)
    failures = {row: reason for row, reason in failures.items() if values[row].strip(_BLANK)}
    return Batch([group], failures, lambda rows: [values[row].strip() for row in rows])


class _ArrowFields(FrameFields):
    has_schema = False

    def __init__(self, frame: pl.DataFrame, lines: Lines) -> None:
        super().__init__(frame)
        self.lines = lines

    def has(self, field: str) -> bool:
        return field in self.names

    @cached_property
    def names(self) -> list[str]:
        return paths_in(map(whole_object, self.lines.all()))


def _regular(lines: Lines) -> NDArray[np.bool_]:
    """Lines from "{" to "}" that are within the limits. No JSON document can span two of them."""
    lengths = lines.ends - lines.starts
    last = lines.ends - 1 - (lines.data[lines.ends - 1] == ord("\r"))
    regular = (lengths > 1) & (lines.data[lines.starts] == ord("{")) & (lines.data[last] == ord("}"))
    if lengths.max() > 2 * limits.NESTING_LEVELS:
        openings = np.searchsorted(np.flatnonzero(lines.data | 0x20 == ord("{")), lines.ends)  # "[" too
        regular &= (np.diff(openings, prepend=0) <= limits.NESTING_LEVELS) & (lengths <= limits.RECORD_BYTES)
    regular[np.searchsorted(lines.ends, _unchecked_by_arrow(lines))] = False
    return np.asarray(regular)


def _unchecked_by_arrow(lines: Lines) -> NDArray[np.intp]:
    """In a field that it skips, Arrow takes any word in "n" for null, and any escape in a name. These may be such."""

    def byte(places: NDArray[np.intp], after: int) -> NDArray[np.uint8]:
        return lines.data.take(places + after, mode="clip")

    def among(found: NDArray[np.uint8], wanted: bytes) -> NDArray[np.bool_]:
        return np.isin(found, list(wanted))

    words = lines.places(lambda data: (data[1:] == ord("n")) & (data[:-1] <= ord("[")))
    words = words[among(byte(words, 0), b":,[ \t\r")] + 1
    is_null = np.all([among(byte(words, after), wanted) for after, wanted in enumerate(_AFTER_N, 1)], axis=0)
    escapes = lines.places(lambda data: data[:-1] == ord("\\")) if b"\\" in lines.block else words[:0]
    is_code = np.all([among(byte(escapes, after), wanted) for after, wanted in enumerate(_AFTER_BACKSLASH, 1)], axis=0)
    return np.concatenate([words[~is_null], escapes[~is_code & ~among(byte(escapes, 1), b'"\\/bfnrt')]])


def _by_arrow(lines: Lines, odd: NDArray[np.intp], parser: JsonParser) -> pl.DataFrame | None:
    sample = lines.at(slice(None, None, len(lines) // _LINES_SAMPLED))
    schema = None if parser.lists else _members([whole_object(line) for line in sample], parser.fields)
    if not schema:
        return None
    spans = zip([0, *(lines.ends[odd] + 1).tolist()], [*lines.starts[odd].tolist(), None], strict=True)
    text = b"".join(lines.block[start:end] for start, end in spans)
    longest = int((lines.ends - lines.starts).max())
    try:
        table = arrow_json.read_json(
            pa.BufferReader(text),
            arrow_json.ReadOptions(use_threads=False, block_size=max(2**19, 2 * longest)),
            arrow_json.ParseOptions(explicit_schema=pa.schema(schema), unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException:
        return None
    return pl.DataFrame(table.combine_chunks()) if table.num_rows == len(lines) - len(odd) else None


def _members(objects: list[Any], fields: list[str]) -> list[tuple[str, Any]] | None:
    """The type that a sample suggests for each name, or None if one is a fraction, a list or of mixed types."""
    members = []
    for name in roots_of(fields):
        values = [value for record in objects if record and (value := record.get(name)) is not None]
        kinds = set(map(type, values)) or {str}
        inner = [field.removeprefix(f"{name}.") for field in fields if field.startswith(f"{name}.")]
        if kinds == {dict} and name not in fields and (nested := _members(values, inner)):
            members.append((name, pa.struct(nested)))
        elif len(kinds) == 1 and kinds <= _TYPES.keys():
            members.append((name, _TYPES[kinds.pop()]))
        else:
            return None
    return members
