"""A replay's events on disk, to be read back in parts that share no id."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.ledger.rows import RowFormat

_BIN_BITS = 8
"""Ids are binned by their first bits, and a part is a range of bins."""
_BINS = 1 << _BIN_BITS


class _Run(NamedTuple):
    """Some events in order of bin, written a column after another."""

    position: int
    marks: NDArray[np.intp]
    """The row at which each bin starts, and then the number of rows."""


class Spill:
    """The file has no name, so it goes with the process however that ends."""

    def __init__(self, rows: RowFormat) -> None:
        self._format = rows
        self._file = tempfile.TemporaryFile(prefix="posterity-")  # noqa: SIM115
        self._runs: list[_Run] = []

    def close(self) -> None:
        self._file.close()

    def write(self, events: pl.DataFrame) -> None:
        columns = self._format.columns(events)
        bins = (columns["id_hi"] >> 64 - _BIN_BITS).astype(np.uint8)
        order = np.argsort(bins, kind="stable")
        self._runs.append(_Run(self._file.tell(), np.append(0, np.bincount(bins, minlength=_BINS).cumsum())))
        for column in columns.values():
            self._file.write(column.take(order).data)

    def parts(self, rows: int) -> Iterator[pl.DataFrame]:
        """Each has about so many rows, or else one bin."""
        starts = np.sum([run.marks for run in self._runs], axis=0)
        edges = [0, *(np.flatnonzero(np.diff(starts[:-1] // rows)) + 1), _BINS]
        for first, end in pairwise(edges):
            yield self._read(first, end, starts[end] - starts[first])

    def _read(self, first: int, end: int, height: int) -> pl.DataFrame:
        columns = {}
        for name, (kind, earlier_bytes, *_) in (self._format.kind.fields or {}).items():
            columns[name] = unread = np.empty(height, kind)
            for position, marks in self._runs:
                self._file.seek(position + earlier_bytes * marks[-1] + kind.itemsize * marks[first])
                unread = unread[self._file.readinto(unread[: marks[end] - marks[first]].data) // kind.itemsize :]
        return self._format.frame(columns)
