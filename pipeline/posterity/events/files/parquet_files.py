"""Parquet files, of which only the mapped columns are read."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from posterity.errors import InputError
from posterity.events.batch import Batch, Group, frame_batch, rows_except
from posterity.events.fields import FrameFields
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened

_PART_ROWS = 2**18


def parquet_parts(source: Opened, request: Request) -> Iterator[Part]:
    if not source.is_seekable:
        where = pa.BufferReader(source.stream.read())
    else:
        where = source.stream.raw if source.file.remote else source.file.name
    with ParquetFile(where, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=2**20) as parquet:
        names, total = parquet.schema_arrow.names, parquet.metadata.num_rows
        first_row = 1
        for frame in _frames(parquet, where, request.wanted(names)):
            done = source.file.size * (first_row - 1 + frame.height) // max(1, total)
            yield Part(first_row, frame.height, done, partial(_load, frame, names, request))
            first_row += frame.height
    if first_row - 1 != total:  # On some damaged pages, Polars just stops.
        raise InputError(f"{source.file.name} is damaged: {first_row - 1:,} of its {total:,} rows could be read.")


def _frames(parquet: ParquetFile, where: Any, columns: list[str]) -> Iterator[pl.DataFrame]:
    """Polars is twice as quick on a local file, but would wrap Spark's INT96 times outside the years 1678 to 2262."""
    if isinstance(where, str) and all(column.physical_type != "INT96" for column in parquet.schema):
        scan = pl.scan_parquet(os.path.abspath(where), glob=False, hive_partitioning=False)
        yield from scan.select(pl.selectors.by_name(columns)).collect_batches(chunk_size=_PART_ROWS)
    else:
        yield from map(pl.DataFrame, parquet.iter_batches(_PART_ROWS, columns=columns, use_threads=False))


def _load(read: pl.DataFrame, names: list[str], request: Request) -> Batch:
    frame = request.as_mapped(read)
    return replace(frame_batch(frame), groups=[Group(rows_except(frame.height), FrameFields(frame, names))])
