"""A block of CSV rows, as columns of text."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from posterity.events.files.header import Header

_BYTES_IN_CACHE = 2**18


def plain_lines(block: bytes) -> int | None:
    """The number of lines, if each is sure to be one row."""
    if b'"' in block or (b"\r" in block and _has_bare_return(block)):
        return None
    return _count(block, "\n") + (not block.endswith(b"\n"))


def parse_rows(
    block: bytes, header: Header, columns: list[str], lines: int | None
) -> tuple[pl.DataFrame, dict[int, str]]:
    """The rows that are as wide as the header, and the text of the others by their position."""
    frame = _regular_rows(block, header, columns, lines) if lines and len(block) > _BYTES_IN_CACHE else None
    return _any_rows(block, header, columns) if frame is None else (frame, {})


def _regular_rows(block: bytes, header: Header, columns: list[str], lines: int) -> pl.DataFrame | None:
    """Polars is twice as quick, but pads a short row and cuts a long one in silence, so this proves there is neither.

    No row is short if each has a last cell, and then none is long if the delimiters add up.
    """
    places = sorted({*map(header.names.index, columns), len(header.names) - 1})
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=header.delimiter,
            quote_char=None,
            schema={str(place): pl.String for place in range(len(header.names))},
            columns=places,
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.height != lines or frame[:, -1].has_nulls():
        return None
    if _count(block, header.delimiter) != lines * (len(header.names) - 1):
        return None
    frame.columns = [header.names[place] for place in places]
    return frame[columns].rechunk()


def _count(block: bytes, character: str) -> int:
    data = np.frombuffer(block, np.uint8)
    starts = range(0, len(data), _BYTES_IN_CACHE)
    return sum(int(np.count_nonzero(data[at : at + _BYTES_IN_CACHE] == ord(character))) for at in starts)


def _has_bare_return(block: bytes) -> bool:
    data = np.frombuffer(block, np.uint8)
    return bool((data.take(np.flatnonzero(data == ord("\r")) + 1, mode="clip") != ord("\n")).any())


def _any_rows(block: bytes, header: Header, columns: list[str]) -> tuple[pl.DataFrame, dict[int, str]]:
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    table = arrow_csv.read_csv(
        pa.BufferReader(block),
        arrow_csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(block) + 1),
        arrow_csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside),
        arrow_csv.ConvertOptions(
            include_columns=columns,
            column_types=dict.fromkeys(columns, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return pl.DataFrame(table), odd
