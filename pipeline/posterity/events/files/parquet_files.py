"""Parquet files, of which only the mapped columns are read."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from posterity.errors import InputError
from posterity.events.batch import Batch, Group, frame_batch, rows_except
from posterity.events.fields import FrameFields
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened

_PART_ROWS = 2**17
_CHECKSUMMED = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){4}")
"""A page's header starts with three integers, and a fourth is its checksum."""

_Piece = tuple[int, Callable[[], pl.DataFrame]]
"""A number of rows, and how to read them."""


def parquet_parts(source: Opened, request: Request) -> Iterator[Part]:
    if not source.is_seekable:
        where = pa.BufferReader(source.stream.read())
    else:
        where = source.stream.raw if source.file.remote else source.file.name
    with ParquetFile(
        where, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=2**20, page_checksum_verification=True
    ) as parquet:
        names, total = parquet.schema_arrow.names, parquet.metadata.num_rows
        columns = request.wanted(names)
        groups = [parquet.metadata.row_group(number).num_rows for number in range(parquet.num_row_groups)]
        # Polars is twice as quick on a local file. But it holds a whole row group, ignores checksums, and would wrap
        # Spark's INT96 times outside the years 1678 to 2262.
        suits_polars = (
            max(groups, default=0) <= 16 * _PART_ROWS
            and not _CHECKSUMMED.match(source.head)
            and all(column.physical_type != "INT96" for column in parquet.schema)
        )
        if isinstance(where, str) and suits_polars:
            pieces = _by_polars(where, columns, groups)
        else:
            pieces = _by_arrow(parquet, columns)
        first_row = 1
        for size, read in pieces:
            done = source.file.size * (first_row - 1 + size) // max(1, total)
            yield Part(first_row, size, done, partial(_load, (size, read), source.file.name, names, request))
            first_row += size
    _check_count(source.file.name, first_row - 1, total)


def _by_polars(path: str, columns: list[str], groups: list[int]) -> Iterator[_Piece]:
    scan = pl.scan_parquet(os.path.abspath(path), glob=False, hive_partitioning=False)
    scan = scan.select(pl.selectors.by_name(columns))
    start = size = 0
    for number, rows in enumerate(groups, 1):
        size += rows
        if size >= _PART_ROWS or (size and number == len(groups)):
            yield size, scan.slice(start, size).collect
            start, size = start + size, 0


def _by_arrow(parquet: ParquetFile, columns: list[str]) -> Iterator[_Piece]:
    for batch in parquet.iter_batches(_PART_ROWS, columns=columns, use_threads=False):
        yield len(batch), partial(pl.DataFrame, batch)


def _load(piece: _Piece, file_name: str, names: list[str], request: Request) -> Batch:
    size, read = piece
    frame = request.as_mapped(read().rechunk())
    _check_count(file_name, frame.height, size)
    return replace(frame_batch(frame), groups=[Group(rows_except(size), FrameFields(frame, names))])


def _check_count(file_name: str, read: int, stated: int) -> None:
    """On some damaged pages, a reader just stops."""
    if read != stated:
        raise InputError(f"{file_name} is damaged: {abs(stated - read):,} of its rows cannot be read.")
