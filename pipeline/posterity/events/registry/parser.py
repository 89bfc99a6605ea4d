"""Confluent's wire format: a zero byte, the schema's id in four bytes, and then the record."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
import polars as pl

from posterity.events import limits
from posterity.events.batch import Parsed
from posterity.events.registry.avro import AvroReader
from posterity.events.registry.columns import Wanted
from posterity.events.registry.schemas import Registry, Schema
from posterity.events.registry.wire import PADDING, Integers, Wire

_HEADER_BYTES = 5


class _Reader(Protocol):
    def read(self, wire: Wire) -> list[tuple[Integers, pl.Series]]:
        """Rows of the wire, with a struct for each. Those that have failed may be among them."""


class _Unreadable(Exception):
    """Why no record of some schema can be read."""


class RegistryParser:
    """A `Parser` that reads each record by its own schema, and a record without the header as plain JSON.

    It reads at least `fields`, or with None, everything. It blocks on the registry for each new schema, and raises
    UnavailableError while that is away. Threads may share it.
    """

    def __init__(self, settings: Mapping[str, str], fields: Iterable[str] | None = None) -> None:
        self._registry, self._wanted = Registry(settings), Wanted(fields)
        self._readers: dict[int, _Reader | Literal["JSON"]] = {}
        self._lock = threading.Lock()

    def __call__(self, values: Sequence[bytes | None]) -> Parsed:
        present: Any = [value or b"" for value in values] if None in values else values
        lengths = np.fromiter(map(len, present), np.int64, len(values))
        data, ends = b"".join([*present, PADDING]), lengths.cumsum()
        starts = ends - lengths
        headers = np.ndarray(len(data) - 7, ">u8", data, strides=1)[starts] >> np.uint64(24)
        is_framed = (headers < 2**32) & (lengths >= _HEADER_BYTES) & (lengths <= limits.RECORD_BYTES)
        groups: list[Any] = []
        failures: dict[int, str] = {}
        if (plain := np.flatnonzero(~is_framed)).size:
            groups.append((plain, values if plain.size == len(values) else [values[row] for row in plain.tolist()]))
        for number in pl.Series(headers[is_framed]).unique():
            rows = np.flatnonzero(is_framed & (headers == number))
            wire = Wire(data, starts[rows] + _HEADER_BYTES, ends[rows], f"the record does not fit its schema, {number}")
            groups += [(rows[some], records) for some, records in self._read(number, wire)]
            failures |= {int(rows[row]): reason for row, reason in wire.failures.items()}
        return Parsed(groups, failures)

    def _read(self, number: int, wire: Wire) -> list[tuple[Integers, Any]]:
        rows = np.arange(len(wire.at))
        try:
            reader = self._reader(number)
        except _Unreadable as reason:
            wire.fail(rows, str(reason))
            return []
        if reader == "JSON":
            return [(rows, wire.rest(rows).to_list())]
        groups = []
        for some, records in reader.read(wire):
            is_object = records.is_not_null().to_numpy() & isinstance(records.dtype, pl.Struct)
            wire.fail(some[~is_object], "the record is a single value, with no fields")
            if (sound := wire.sound[some]).any():
                groups.append((some[sound], records.filter(sound).struct.unnest()))
        return groups

    def _reader(self, number: int) -> _Reader | Literal["JSON"]:
        with self._lock:
            if number not in self._readers:
                if number >= 2**31 or (schema := self._registry.schema(number)) is None:
                    raise _Unreadable("the record names a schema that the registry does not have")
                try:
                    self._readers[number] = _reader_of(schema, self._wanted)
                except ImportError:
                    raise
                except Exception as error:  # Each library refuses a schema with exceptions of many kinds.
                    raise _Unreadable(f"the record's schema, {number}, cannot be used: {error}") from None
            return self._readers[number]


def _reader_of(schema: Schema, wanted: Wanted) -> _Reader | Literal["JSON"]:
    if schema.kind == "JSON":
        return "JSON"
    if schema.kind == "AVRO":
        return AvroReader(schema.text, list(schema.references.values()), wanted)
    from posterity.events.registry.protobuf import ProtobufReader

    return ProtobufReader(schema.text, schema.references, wanted)
