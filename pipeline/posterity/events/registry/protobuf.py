"""Protobuf messages, read a field at a time across all records: a message at a time is many times slower."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np
import polars as pl
from google.protobuf.descriptor import FieldDescriptor as Field

from posterity.events.registry import columns
from posterity.events.registry.columns import Wanted, nulls
from posterity.events.registry.descriptors import MessageTypes
from posterity.events.registry.entries import DELIMITED, FIXED32, FIXED64, VARINT, Entries
from posterity.events.registry.wire import NESTING_LEVELS, TOO_DEEP, Integers, Wire, unzigzag
from posterity.events.text import text_of

_DEEPEST_TYPE = 32
_WRAPPED = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
_SOLE_FIELDS = {f"google.protobuf.{kind}Value": "value" for kind in _WRAPPED} | {"google.protobuf.Struct": "fields"}
_ENCODINGS = {
    Field.TYPE_DOUBLE: (FIXED64, "<f8"),
    Field.TYPE_FIXED64: (FIXED64, "<u8"),
    Field.TYPE_SFIXED64: (FIXED64, "<i8"),
    Field.TYPE_FLOAT: (FIXED32, "<f4"),
    Field.TYPE_FIXED32: (FIXED32, "<u4"),
    Field.TYPE_SFIXED32: (FIXED32, "<i4"),
    Field.TYPE_INT64: (VARINT, "i8"),
    Field.TYPE_SINT64: (VARINT, "i8"),
    Field.TYPE_UINT64: (VARINT, "u8"),
    Field.TYPE_INT32: (VARINT, "i4"),
    Field.TYPE_SINT32: (VARINT, "i4"),
    Field.TYPE_UINT32: (VARINT, "u4"),
    Field.TYPE_ENUM: (VARINT, "i4"),
    Field.TYPE_BOOL: (VARINT, "?"),
}


class ProtobufReader:
    def __init__(self, schema: str, references: Mapping[str, str], wanted: Wanted) -> None:
        self._types, self._wanted = MessageTypes(schema, references), wanted

    def read(self, wire: Wire) -> list[tuple[Integers, pl.Series]]:
        """A record starts with the path to its type: a count, then that many positions. No positions means [0]."""
        rows, starts = np.arange(len(wire.at)), wire.at.copy()
        depths = wire.choices(rows, _DEEPEST_TYPE)
        steps = np.zeros((len(rows), max(1, depths.max())), np.int64)
        for level in range(depths.max()):
            steps[depths > level, level] = wire.choices(rows[depths > level], 2**16)
        paths = pl.DataFrame({"path": wire.since(rows, starts), "row": rows}).filter(wire.sound)
        groups = []
        for some in (alike["row"].to_numpy() for alike in paths.partition_by("path")):
            if (kind := self._types.at(steps[some[0], : max(1, depths[some[0]])].tolist())) is None:
                wire.fail(some)
            else:
                bodies = wire.inner(some, wire.at[some], wire.ends[some])
                groups.append((some, _Messages(bodies, np.arange(len(some)), self._wanted, 1).read(kind)))
        return groups


class _Messages:
    """Messages of one type. One may come in pieces, which merge: `owners` numbers the message of each wire row."""

    def __init__(self, wire: Wire, owners: Integers, wanted: Wanted, level: int) -> None:
        self._wire, self._owners, self._wanted, self._level = wire, owners, wanted, level
        self._height = int(owners[-1]) + 1 if len(owners) else 0
        if level > NESTING_LEVELS:
            wire.fail(np.arange(len(owners)), TOO_DEEP)
        self._entries = Entries.scan(wire)

    def read(self, kind: Any) -> pl.Series:
        if not self._height:
            return nulls(0)
        if kind.full_name in _SOLE_FIELDS:
            return self._field(kind.fields_by_name[_SOLE_FIELDS[kind.full_name]])
        if kind.full_name == "google.protobuf.Timestamp":
            seconds, nanos = map(self._field, kind.fields)
            return columns.moments(seconds.clip(-(2**40), 2**40) * 10**6 + nanos // 1000, 10**6, "UTC")
        if kind.full_name == "google.protobuf.Value":
            choices = [kind.fields_by_name[f"{name}_value"] for name in ("number", "string", "bool")]
            return pl.select(pl.coalesce(text_of(self._field(field)) for field in choices)).to_series()
        if kind.full_name == "confluent.type.Decimal":
            pairs = self._members(kind, ("value", "scale")).struct.unnest().iter_rows()
            return pl.Series([columns.decimal_text(*pair) for pair in pairs], dtype=pl.String)
        return self._members(kind, ("key", "value") if kind.GetOptions().map_entry else self._wanted)

    def _members(self, kind: Any, names: Container[str]) -> pl.Series:
        return columns.objects({f.name: self._field(f) for f in kind.fields if f.name in names}, self._height)

    def _field(self, field: Any) -> pl.Series:
        """Of several entries the last counts. Without one, a field that can tell unset from zero is null."""
        wire_type = _ENCODINGS[field.type][0] if field.type in _ENCODINGS else DELIMITED
        tag = field.number << 3 | wire_type
        is_packable = field.is_repeated and wire_type != DELIMITED
        entries = self._entries.unpacked(self._wire, tag) if is_packable else self._entries.tagged(tag)
        owners = self._owners[entries.rows]
        if field.is_repeated:
            items = self._values(field, entries, np.arange(len(owners)))
            listed = columns.lists(items, np.bincount(owners, minlength=self._height))
            return columns.maps(listed) if field.message_type and field.message_type.GetOptions().map_entry else listed
        is_last = np.diff(owners, append=-1) != 0
        if field.message_type is None and not is_last.all():
            entries = entries.take(is_last)
        values = self._values(field, entries, np.cumsum(is_last) - is_last)
        values = columns.spread(values, owners[is_last], self._height)
        if not values.has_nulls() or (field.has_presence and not field.has_default_value):
            return values
        default = pl.Series([field.default_value])
        return values.fill_null(_named(field, default) if field.enum_type else default.cast(values.dtype))

    def _values(self, field: Any, entries: Entries, owners: Integers) -> pl.Series:
        if field.message_type is not None:
            inner = _Messages(entries.contents(self._wire), owners, self._wanted, self._level + 1)
            return inner.read(field.message_type)
        if field.type not in _ENCODINGS:
            contents, rows = entries.contents(self._wire), np.arange(len(entries.rows))
            return contents.text(rows, contents.rest(rows)) if field.type == Field.TYPE_STRING else contents.rest(rows)
        wire_type, dtype = _ENCODINGS[field.type]
        if wire_type != VARINT:
            return pl.Series(self._wire.fixed_at(entries.starts, dtype))
        is_zigzag = field.type in (Field.TYPE_SINT32, Field.TYPE_SINT64)
        numbers = pl.Series((unzigzag(entries.varints) if is_zigzag else entries.varints).astype(dtype))
        return _named(field, numbers) if field.enum_type else numbers


def _named(field: Any, numbers: pl.Series) -> pl.Series:
    """An enum's names. A number that the schema lacks stays a number."""
    names = {str(value.number): value.name for value in reversed(field.enum_type.values)}
    return numbers.cast(pl.String).replace(names)
