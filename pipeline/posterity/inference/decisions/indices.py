"""Row numbers: of equal rows, of groups and of runs."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indices = NDArray[np.intp]


def distinct_pairs(major: Indices, minor: Indices) -> tuple[Indices, Indices]:
    """A row for each distinct pair, sorted, and for every row the position of its pair."""
    _, first, position = np.unique(major * (minor.max() + 1) + minor, return_index=True, return_inverse=True)
    return first, position


def numbered(frame: pl.DataFrame, fields: Sequence[str]) -> Indices:
    """The same number for rows that agree in these fields, counting from 0 in their sorted order."""
    if not fields:
        return np.zeros(frame.height, dtype=np.intp)
    return frame.select(pl.selectors.by_name(fields)).to_struct().rank("dense").to_numpy().astype(np.intp) - 1


def runs(starts: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """For every member of every run of consecutive numbers, the run's position and the member."""
    run = np.repeat(np.arange(len(starts)), lengths)
    return run, np.arange(len(run)) + (starts - (lengths.cumsum() - lengths))[run]
