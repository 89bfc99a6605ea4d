"""Avro's binary encoding, read a field at a time across all records: a record at a time is many times slower."""

import json
import uuid
from collections.abc import Sequence
from typing import Any

import fastavro
import numpy as np
import polars as pl

from posterity.events.registry import columns
from posterity.events.registry.columns import Wanted, nulls
from posterity.events.registry.wire import ITEMS, NESTING_LEVELS, TOO_DEEP, TOO_MANY, Integers, Wire

_FIXED = {"boolean": "u1", "float": "<f4", "double": "<f8"}
_TICKS_PER_SECOND = {"millis": 10**3, "micros": 10**6, "nanos": 10**9}
_PRIMITIVES = {"null", "int", "long", "string", "bytes", *_FIXED}


class AvroReader:
    """Reads by the schema that the records were written with. `references` come before those that use them."""

    def __init__(self, schema: str, references: Sequence[str], wanted: Wanted) -> None:
        self._named: dict[str, Any] = {}
        self._wanted = wanted
        for text in (*references, schema):
            self._schema = fastavro.parse_schema(json.loads(text), self._named, _ignore_default_error=True)

    def read(self, wire: Wire) -> list[tuple[Integers, pl.Series]]:
        rows = np.arange(len(wire.at))
        records = _Pass(wire, self._named, self._wanted).read(self._schema, rows, keep=True)
        wire.fail(rows[wire.at != wire.ends])
        return [(rows, records)]


class _Pass:
    """Each method reads one value of each of `rows`. What is not to be kept is passed over, and given as nulls."""

    def __init__(self, wire: Wire, named: dict[str, Any], wanted: Wanted) -> None:
        self._wire, self._named, self._wanted = wire, named, wanted
        self._items = np.zeros(len(wire.at), np.int64)
        self._open: list[str] = []

    def read(self, schema: Any, rows: Integers, keep: bool) -> pl.Series:
        if isinstance(schema, list):
            return self._union(schema, rows, keep)
        if isinstance(schema, str):
            schema = {"type": schema} if schema in _PRIMITIVES else self._named[schema]
        if (kind := schema["type"]) in ("record", "error"):
            return self._record(schema, rows, keep)
        if kind in ("array", "map"):
            return self._collection(schema, rows, keep)
        if kind in ("string", "bytes", "fixed"):
            starts = self._wire.skip(rows, schema["size"] if kind == "fixed" else self._wire.longs(rows))
            return self._from_bytes(schema, rows, self._wire.since(rows, starts)) if keep else nulls(len(rows))
        if kind == "null":
            return nulls(len(rows))
        if kind == "enum":
            numbers: Any = self._wire.choices(rows, len(schema["symbols"]))
        else:
            numbers = self._wire.fixed(rows, _FIXED[kind]) if kind in _FIXED else self._wire.longs(rows)
        return _from_numbers(schema, pl.Series(numbers)) if keep else nulls(len(rows))

    def _record(self, schema: dict[str, Any], rows: Integers, keep: bool) -> pl.Series:
        if schema["name"] in self._open:
            self._count(rows, 1)
        if len(self._open) >= NESTING_LEVELS:
            self._wire.fail(rows, TOO_DEEP)
        if not self._wire.sound[rows].any():
            return nulls(len(rows))
        self._open.append(schema["name"])
        kept = {field["name"] for field in schema["fields"] if keep and field["name"] in self._wanted}
        members = {field["name"]: self.read(field["type"], rows, field["name"] in kept) for field in schema["fields"]}
        self._open.pop()
        members = {name: column for name, column in members.items() if name in kept}
        return columns.objects(members, len(rows)) if keep else nulls(len(rows))

    def _union(self, branches: list[Any], rows: Integers, keep: bool) -> pl.Series:
        chosen = self._wire.choices(rows, len(branches))
        places, parts = [rows[:0]], []
        for number in np.flatnonzero(np.bincount(chosen)):
            if branches[number] != "null":
                places.append(np.flatnonzero(chosen == number))
                parts.append(self.read(branches[number], rows[places[-1]], keep))
        return columns.spread(columns.stacked(parts), np.concatenate(places), len(rows)) if keep else nulls(len(rows))

    def _collection(self, schema: dict[str, Any], rows: Integers, keep: bool) -> pl.Series:
        """Items come in counted blocks, up to an empty one. All first items are read, then all second ones."""
        going, left = np.arange(len(rows)), np.zeros(len(rows), np.int64)
        owners, parts = [going[:0]], []
        while going.size:
            if (between := going[left[going] == 0]).size:
                left[between] = self._block(rows[between])
            going = going[(left[going] > 0) & self._wire.sound[rows[going]]]
            if going.size:
                parts.append(self._item(schema, rows[going], keep))
                owners.append(going)
                left[going] -= 1
        if not keep:
            return nulls(len(rows))
        owner = np.concatenate(owners)
        items = columns.stacked(parts).gather(np.argsort(owner, kind="stable"))
        listed = columns.lists(items, np.bincount(owner, minlength=len(rows)))
        return columns.maps(listed) if schema["type"] == "map" else listed

    def _block(self, rows: Integers) -> Integers:
        counts = self._wire.longs(rows)
        if (sized := counts < 0).any():
            self._wire.longs(rows[sized])
        counts = abs(counts.clip(-ITEMS - 1, ITEMS + 1))
        self._count(rows, counts)
        return counts

    def _item(self, schema: dict[str, Any], rows: Integers, keep: bool) -> pl.Series:
        if schema["type"] == "array":
            return self.read(schema["items"], rows, keep)
        entry = {"key": self.read("string", rows, keep), "value": self.read(schema["values"], rows, keep)}
        return columns.objects(entry, len(rows)) if keep else entry["key"]

    def _count(self, rows: Integers, items: Integers | int) -> None:
        self._items[rows] += items
        self._wire.fail(rows[self._items[rows] > ITEMS], TOO_MANY)

    def _from_bytes(self, schema: dict[str, Any], rows: Integers, values: pl.Series) -> pl.Series:
        if schema["type"] == "string":
            return self._wire.text(rows, values)
        if schema.get("logicalType") == "decimal":
            return pl.Series([columns.decimal_text(v, schema.get("scale", 0)) for v in values], dtype=pl.String)
        if schema.get("logicalType") == "uuid":
            return pl.Series([str(uuid.UUID(bytes=v)) if len(v) == 16 else None for v in values], dtype=pl.String)
        return values


def _from_numbers(schema: dict[str, Any], numbers: pl.Series) -> pl.Series:
    if schema["type"] == "enum":
        return pl.Series([*schema["symbols"], None], dtype=pl.String).gather(numbers)
    if schema["type"] == "boolean":
        return numbers != 0
    meaning, _, unit = schema.get("logicalType", "").rpartition("-")
    if meaning in ("timestamp", "local-timestamp") and unit in _TICKS_PER_SECOND and schema["type"] == "long":
        return columns.moments(numbers, _TICKS_PER_SECOND[unit], "UTC" if meaning == "timestamp" else None)
    if unit == "date" and schema["type"] == "int":
        return columns.moments(numbers.clip(-(2**31), 2**31) * 86_400, 1, None).dt.date()
    return numbers
