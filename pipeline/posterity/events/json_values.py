"""JSON texts to fields. Each is parsed alone, so that a malformed one costs its neighbours nothing."""

import codecs
import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter, length_hint
from typing import Any

import msgspec
import numpy as np

from posterity.events import limits
from posterity.events.batch import Group, rows_except
from posterity.events.fields import ObjectFields, paths_in, roots_of
from posterity.events.text import number_text

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


class JsonParser:
    """Reads only the given fields. A number with a fraction is kept as its text, so that no digit is lost."""

    def __init__(self, fields: Iterable[str]) -> None:
        self.slots = {name: f"slot{number}" for number, name in enumerate(roots_of(fields))}
        names = {slot: name for name, slot in self.slots.items()}
        self.is_typed = not any(re.search(r'["\\\x00-\x1f]', name) for name in self.slots)
        self.type: Any = dict[str, Any]
        if self.is_typed:  # msgspec cannot name a field with those characters.
            self.type = msgspec.defstruct("Record", [(slot, Any, None) for slot in names], rename=names, gc=False)
        self.decode = msgspec.json.Decoder(self.type, float_hook=number_text).decode

    def parse(self, values: Sequence[bytes | None]) -> tuple[Group, dict[int, str]]:
        """The values that are JSON objects, and the reason for each other."""
        failures = _past_limits(values)
        if failures:
            values = [b"" if row in failures else value for row, value in enumerate(values)]
        records: list[Any] = []
        unread: Any = iter(values)
        skipped: list[int] = []
        while len(records) + len(skipped) < len(values):
            try:
                records.extend(map(self.decode, unread))  # What precedes a failure stays in the list.
            except (ValueError, TypeError, RecursionError) as error:
                row = len(records) + len(skipped)
                if (record := _leniently(values[row])) is not None:
                    records.append(msgspec.convert(record, self.type))
                else:
                    skipped.append(row)
                    failures.setdefault(row, _reason(values[row], error))
        fields = _JsonFields(records, self, values)
        return Group(rows_except(len(values), skipped), fields), failures


class _JsonFields(ObjectFields):
    def __init__(self, records: list[Any], parser: JsonParser, values: Sequence[bytes | None]) -> None:
        super().__init__(records)
        self.parser, self.values = parser, values

    def member(self, name: str) -> list[Any]:
        if not self.parser.is_typed:
            return super().member(name)
        return list(map(attrgetter(self.parser.slots[name]), self.records))

    @cached_property
    def names(self) -> list[str]:
        return paths_in(map(whole_object, self.values))


def whole_object(value: bytes | None) -> dict[str, Any] | None:
    """Every field of a value, if it is a JSON object."""
    try:
        return msgspec.json.decode(value or b"", type=dict[str, Any])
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
        return "the record is binary, not JSON: Avro and Protobuf need a Schema Registry"
    if "utf-8" in str(error).lower():
        return "the record is not valid UTF-8"
    if not value.lstrip().startswith(b"{"):
        return "the record is not a JSON object"
    return "the record is not valid JSON"


def _past_limits(values: Sequence[bytes | None]) -> dict[int, str]:
    if max(map(length_hint, values), default=0) <= limits.NESTING_LEVELS:
        return {}
    failures = {}
    for row, value in enumerate(values):
        if value is None or len(value) <= limits.NESTING_LEVELS:
            continue
        if len(value) > limits.RECORD_BYTES:
            failures[row] = limits.TOO_LARGE
        elif value.count(b"{") + value.count(b"[") > limits.NESTING_LEVELS and _depth(value) > limits.NESTING_LEVELS:
            failures[row] = limits.TOO_DEEP
    return failures


def _depth(value: bytes) -> int:
    steps = _STEPS[np.frombuffer(_STRING.sub(b"", value), np.uint8)]
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
