"""Parquet and Avro, which carry their own schema."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import polars as pl
import pyarrow as pa

from posterity.errors import InputError
from posterity.events.batch import Batch, Group, frame_batch, json_object, rows_except
from posterity.events.fields import FrameFields, ObjectFields
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened

_PARQUET_ROWS = 2**17
_AVRO_ROWS = 2**15


def parquet_parts(source: Opened, request: Request) -> Iterator[Part]:
    from pyarrow.parquet import ParquetFile

    if not source.is_seekable:
        where = pa.BufferReader(source.stream.read())
    else:
        where = source.stream.raw if source.file.remote else source.file.name
    with ParquetFile(where, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=2**20) as parquet:
        schema, total = parquet.schema_arrow, parquet.metadata.num_rows
        first_row = 1
        for table in parquet.iter_batches(_PARQUET_ROWS, columns=request.wanted(schema.names), use_threads=False):
            done = source.file.size * (first_row - 1 + table.num_rows) // total
            yield Part(first_row, table.num_rows, done, partial(_from_arrow, table, schema.names, request))
            first_row += table.num_rows


def avro_parts(source: Opened, request: Request) -> Iterator[Part]:
    import fastavro

    first_row = 1
    try:
        unread = fastavro.reader(source.stream)
        while records := list(islice(unread, _AVRO_ROWS)):
            yield Part(first_row, len(records), source.done(), partial(_from_objects, records))
            first_row += len(records)
    except Exception as error:  # A damaged file fails in whichever codec or type it reaches first.
        raise InputError(f"{source.file.name} cannot be read as Avro: {error or 'it ends early'}.") from None


def _from_arrow(table: pa.RecordBatch, names: list[str], request: Request) -> Batch:
    frame = request.as_mapped(pl.DataFrame(table))
    return replace(frame_batch(frame), groups=[Group(rows_except(frame.height), FrameFields(frame, names))])


def _from_objects(records: list[Any]) -> Batch:
    def content(rows: Sequence[int]) -> list[bytes]:
        return [json_object(records[row]) for row in rows]

    return Batch([Group(rows_except(len(records)), ObjectFields(records))], {}, content)
