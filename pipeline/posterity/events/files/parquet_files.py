"""Parquet files, of which only the mapped columns are read."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from posterity.events.batch import Batch, Group, frame_batch, rows_except
from posterity.events.fields import FrameFields
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened

_PART_ROWS = 2**17


def parquet_parts(source: Opened, request: Request) -> Iterator[Part]:
    if not source.is_seekable:
        where = pa.BufferReader(source.stream.read())
    else:
        where = source.stream.raw if source.file.remote else source.file.name
    with ParquetFile(where, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=2**20) as parquet:
        names, total = parquet.schema_arrow.names, parquet.metadata.num_rows
        first_row = 1
        for table in parquet.iter_batches(_PART_ROWS, columns=request.wanted(names), use_threads=False):
            done = source.file.size * (first_row - 1 + table.num_rows) // total
            yield Part(first_row, table.num_rows, done, partial(_load, table, names, request))
            first_row += table.num_rows


def _load(table: pa.RecordBatch, names: list[str], request: Request) -> Batch:
    frame = request.as_mapped(pl.DataFrame(table))
    return replace(frame_batch(frame), groups=[Group(rows_except(frame.height), FrameFields(frame, names))])
