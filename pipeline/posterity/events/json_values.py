"""JSON texts to fields. Each is parsed alone, so that a malformed one costs its neighbours nothing."""

import codecs
import json
import re
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter, length_hint, methodcaller
from typing import Any

import msgspec
import numpy as np
import polars as pl

from posterity.events import limits
from posterity.events.batch import Group, rows_except
from posterity.events.fields import Fields, Items, follow, items_of, paths_in, roots_of, series_of
from posterity.events.text import number_text, text_of

NEEDS_REGISTRY = "the record is binary, not JSON: for Avro and Protobuf, set POSTERITY_REGISTRY_URL or --registry-url"
_RECORDS_IN_CACHE = 4096
"""Records become columns this many at a time, while their objects are still in the processor's cache."""

_OBJECT = msgspec.json.Decoder(dict[str, Any])
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


class JsonParser:
    """Reads only the given fields. A number with a fraction is kept as its text, so that no digit is lost."""

    def __init__(self, fields: Sequence[str], lists: Sequence[str] = ()) -> None:
        self.fields, self.lists = list(fields), list(lists)
        slots = {f"slot{number}": name for number, name in enumerate(roots_of(fields))}
        self.type: Any = dict[str, Any]
        self.getters: dict[str, Any] = {name: methodcaller("get", name) for name in slots.values()}
        if not any(re.search(r'["\\\x00-\x1f]', name) for name in slots.values()):  # msgspec refuses such names.
            self.type = msgspec.defstruct("Record", [(slot, Any, None) for slot in slots], rename=slots, gc=False)
            self.getters = {name: attrgetter(slot) for slot, name in slots.items()}
        self.decode = msgspec.json.Decoder(self.type, float_hook=number_text).decode

    def parse(self, values: Sequence[bytes | None]) -> tuple[Group, dict[int, str]]:
        """The values that are JSON objects, and the reason for each other."""
        fields = _JsonFields(self, values)
        failures: dict[int, str] = {}
        for start in range(0, len(values), _RECORDS_IN_CACHE):
            records, reasons = self._records(values[start : start + _RECORDS_IN_CACHE])
            fields.extend(records)
            failures |= {start + row: reason for row, reason in reasons.items()}
        return Group(rows_except(len(values), list(failures)), fields), failures

    def _records(self, values: Sequence[bytes | None]) -> tuple[list[Any], dict[int, str]]:
        refused = _past_limits(values)
        unread: Any = iter(
            [b"" if row in refused else value for row, value in enumerate(values)] if refused else values
        )
        records: list[Any] = []
        failures: dict[int, str] = {}
        while len(records) + len(failures) < len(values):
            try:
                records.extend(map(self.decode, unread))  # What precedes a failure stays in the list.
            except (ValueError, TypeError, RecursionError) as error:
                row = len(records) + len(failures)
                if row not in refused and (record := _leniently(values[row])) is not None:
                    records.append(msgspec.convert(record, self.type))
                else:
                    failures[row] = refused.get(row) or _reason(values[row], error)
        return records, failures


class _JsonFields(Fields):
    def __init__(self, parser: JsonParser, values: Sequence[bytes | None]) -> None:
        self.parser, self.values, self.height = parser, values, 0
        self.pieces: dict[str, list[pl.Series]] = {field: [] for field in parser.fields}
        self.listed: dict[str, list[Any]] = {field: [] for field in parser.lists}

    def extend(self, records: list[Any]) -> None:
        def member(name: str) -> list[Any]:
            return list(map(self.parser.getters[name], records))

        self.height += len(records)
        for field, pieces in self.pieces.items():
            pieces.append(series_of(follow(member, field)))
        for field, lists in self.listed.items():
            lists += follow(member, field)

    def column(self, field: str) -> pl.Series:
        pieces = self.pieces[field] or [series_of([])]
        is_mixed = len({piece.dtype for piece in pieces}) > 1
        return pl.concat(map(text_of, pieces) if is_mixed else pieces, rechunk=True)

    def items(self, field: str) -> Items:
        return items_of(self.listed[field])

    @cached_property
    def names(self) -> list[str]:
        return paths_in(map(whole_object, self.values))


def whole_object(value: bytes | None) -> dict[str, Any] | None:
    """Every field of a value, if it is a JSON object."""
    try:
        return _OBJECT.decode(value or b"")
    except (ValueError, RecursionError):
        return _leniently(value)


def _leniently(value: bytes | None) -> dict[str, Any] | None:
    """Python writes NaN and Infinity into JSON, and .NET a byte-order mark before it."""
    if not value or not (b"NaN" in value or b"Infinity" in value or value.startswith(codecs.BOM_UTF8)):
        return None
    try:
        record = json.loads(value.decode("utf-8-sig"), parse_float=number_text)
        json.dumps(record, ensure_ascii=False).encode()  # Refuses half a surrogate pair.
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _reason(value: bytes | None, error: Exception) -> str:
    if not value:
        return "the record has no value (a tombstone)"
    if value[0] == 0:
        return NEEDS_REGISTRY
    if "utf-8" in str(error).lower():
        return "the record is not valid UTF-8"
    if not value.lstrip().startswith(b"{"):
        return "the record is not a JSON object"
    return "the record is not valid JSON"


def _past_limits(values: Sequence[bytes | None]) -> dict[int, str]:
    if max(map(length_hint, values), default=0) <= 2 * limits.NESTING_LEVELS:
        return {}
    failures = {}
    for row, value in enumerate(values):
        if value is None or len(value) <= 2 * limits.NESTING_LEVELS:
            continue
        if len(value) > limits.RECORD_BYTES:
            failures[row] = limits.TOO_LARGE
        elif value.count(b"{") + value.count(b"[") > limits.NESTING_LEVELS and _depth(value) > limits.NESTING_LEVELS:
            failures[row] = limits.TOO_DEEP
    return failures


def _depth(value: bytes) -> int:
    steps = _STEPS[np.frombuffer(_STRING.sub(b"", value), np.uint8)]
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
