"""Protobuf messages, parsed by Google's library and then read a field at a time."""

import base64
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from operator import attrgetter, methodcaller
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401  (loads the files that a schema may import unregistered)
import numpy as np
import polars as pl
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from posterity.events.fields import series_of
from posterity.events.registry import columns
from posterity.events.registry.columns import Wanted, nulls
from posterity.events.registry.wire import Integers, Wire

_DEEPEST_TYPE = 32
_WRAPPED = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
_SOLE_FIELDS = {f"google.protobuf.{kind}Value": "value" for kind in _WRAPPED} | {"google.protobuf.Struct": "fields"}


class ProtobufReader:
    """`schema` and each of `references`, which go by file name, is a file descriptor in base64."""

    def __init__(self, schema: str, references: Mapping[str, str], wanted: Wanted) -> None:
        self._pool, self._references, self._wanted = descriptor_pool.DescriptorPool(), references, wanted
        self._added: set[str] = set()
        self._file = _file_of("<registered>", schema)
        self._add(self._file)

    def read(self, wire: Wire) -> list[tuple[Integers, pl.Series]]:
        """A record starts with the path to its type among those of the file: a count, then that many positions."""
        rows, starts = np.arange(len(wire.at)), wire.at.copy()
        depths = wire.choices(rows, _DEEPEST_TYPE)
        steps = np.zeros((len(rows), max(1, depths.max())), np.int64)
        for level in range(depths.max()):
            steps[depths > level, level] = wire.choices(rows[depths > level], 2**16)
        paths = pl.DataFrame({"path": wire.since(rows, starts), "row": rows}).filter(wire.sound)
        groups = []
        for alike in paths.partition_by("path"):
            some = alike["row"].to_numpy()
            if (kind := self._type_at(steps[some[0], : max(1, depths[some[0]])])) is None:
                wire.fail(some)
            else:
                groups.append((some, self._messages(kind, _parse(kind, wire, some))))
        return groups

    def _add(self, file: Any) -> None:
        for name in file.dependency:
            if name not in self._added:
                self._added.add(name)
                self._add(_file_of(name, self._references[name]) if name in self._references else _built_in(name))
        self._pool.Add(file)

    def _type_at(self, path: Integers) -> Any:
        names, choices = [self._file.package] if self._file.package else [], self._file.message_type
        for step in path.tolist():
            choices = [choice for choice in choices if not choice.options.map_entry]
            if step >= len(choices):
                return None
            names.append(choices[step].name)
            choices = choices[step].nested_type
        return self._pool.FindMessageTypeByName(".".join(names))

    def _messages(self, kind: Any, messages: Sequence[Any]) -> pl.Series:
        if not messages:
            return nulls(0)
        if kind.full_name in _SOLE_FIELDS:
            return self._field(kind.fields_by_name[_SOLE_FIELDS[kind.full_name]], messages)
        if kind.full_name == "google.protobuf.Timestamp":
            seconds, nanos = (pl.Series(_each(name, messages), dtype=pl.Int64) for name in ("seconds", "nanos"))
            return columns.moments(seconds.clip(-(2**40), 2**40) * 10**6 + nanos // 1000, 10**6, "UTC")
        if kind.full_name == "google.protobuf.Value":
            return series_of([_plain(message) for message in messages])
        if kind.full_name == "confluent.type.Decimal":
            return pl.Series([columns.decimal_text(each.value, each.scale) for each in messages], dtype=pl.String)
        members = {field.name: self._field(field, messages) for field in kind.fields if field.name in self._wanted}
        return columns.objects(members, len(messages))

    def _field(self, field: Any, messages: Sequence[Any]) -> pl.Series:
        """A field that can tell unset from zero is null when unset."""
        if field.is_repeated:
            return self._repeated(field, _each(field.name, messages))
        if field.has_presence and not field.has_default_value:
            present = list(map(methodcaller("HasField", field.name), messages))
            if not all(present):
                values = self._values(field, _each(field.name, list(compress(messages, present))))
                return columns.spread(values, np.flatnonzero(present), len(messages))
        return self._values(field, _each(field.name, messages))

    def _repeated(self, field: Any, containers: list[Any]) -> pl.Series:
        lengths = np.fromiter(map(len, containers), np.int64, len(containers))
        items = list(chain.from_iterable(containers))
        if field.message_type is None or not field.message_type.GetOptions().map_entry:
            return columns.lists(self._values(field, items), lengths)
        values = [container[key] for container in containers for key in container]
        entries = {
            "key": series_of(items).cast(pl.String),
            "value": self._values(field.message_type.fields_by_name["value"], values),
        }
        return columns.maps(columns.lists(columns.objects(entries, len(items)), lengths))

    def _values(self, field: Any, values: list[Any]) -> pl.Series:
        if field.message_type is not None:
            return self._messages(field.message_type, values)
        if field.enum_type is not None:
            names = {str(number): value.name for number, value in field.enum_type.values_by_number.items()}
            return pl.Series(values, dtype=pl.Int64).cast(pl.String).replace(names)
        return pl.Series(values, dtype=pl.Float32) if field.type == field.TYPE_FLOAT else series_of(values)


def _parse(kind: Any, wire: Wire, rows: Integers) -> list[Any]:
    """A message for each row: an empty one where the row fails."""
    message_class = message_factory.GetMessageClass(kind)
    unread = iter(wire.since(rows, wire.skip(rows, wire.ends[rows] - wire.at[rows])).to_list())
    messages: list[Any] = []
    failed = []
    while len(messages) < len(rows):
        try:
            messages.extend(map(message_class.FromString, unread))  # What precedes a failure stays in the list.
        except DecodeError:
            failed.append(len(messages))
            messages.append(message_class())
    wire.fail(rows[failed])
    return messages


def _each(name: str, messages: Sequence[Any]) -> list[Any]:
    return list(map(attrgetter(name), messages))


def _plain(value: Any) -> Any:
    kind = value.WhichOneof("kind")
    return (
        None if kind in (None, "null_value") else {} if kind in ("struct_value", "list_value") else getattr(value, kind)
    )


def _file_of(name: str, encoded: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(encoded))
    file.name = name
    return file


def _built_in(name: str) -> Any:
    return descriptor_pb2.FileDescriptorProto.FromString(descriptor_pool.Default().FindFileByName(name).serialized_pb)
