"""Sums by group, without hashing where the groups can be numbered directly."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray


def sum_by(rows: pl.DataFrame, keys: Sequence[str], sums: Sequence[str]) -> pl.DataFrame:
    """For each group, its `keys`, the sums of its Int64 `sums`, and its number of rows as `weight`."""
    axes = [_axis(rows[key]) for key in keys] if rows.height else []
    size = math.prod(length for _, _, _, length in axes)
    if not axes or size > 4 * rows.height + 200_000:
        return rows.group_by(keys).agg(pl.col(sums).sum(), weight=pl.len().cast(pl.Int64))
    group = np.zeros(rows.height, np.intp)
    for codes, low, step, length in axes:
        if length > 1:
            group *= length
            group += codes - low if step == 1 else (codes - low) // step
    weight = np.bincount(group, minlength=size)
    present = np.flatnonzero(weight)
    places = np.unravel_index(present, [length for _, _, _, length in axes])
    columns = [
        _values(pl.Series(key, place * step + low), rows.schema[key])
        for key, place, (_, low, step, _) in zip(keys, places, axes, strict=True)
    ]
    for name in sums:
        total = np.zeros(size, np.int64)
        np.add.at(total, group, rows[name].to_numpy())
        columns.append(pl.Series(name, total[present]))
    return pl.DataFrame([*columns, pl.Series("weight", weight[present])])


def _axis(column: pl.Series) -> tuple[NDArray[np.integer[Any]], int, int, int]:
    """A column as integers, and the first, step and length of a progression that holds them all. Null is -1."""
    physical = column.to_physical()
    codes = (physical.cast(pl.Int32).fill_null(-1) if physical.has_nulls() else physical).to_numpy()
    low, high, step = int(codes.min()), int(codes.max()), 1
    if column.dtype == pl.Int64 and high - low > 100_000:
        step = int(np.gcd.reduce(column.unique().to_numpy() - low))
    return codes, low, step, (high - low) // step + 1


def _values(codes: pl.Series, kind: pl.DataType) -> pl.Series:
    if isinstance(kind, pl.Categorical):
        return codes.cast(pl.UInt32, strict=False).cat.to(kind)
    return codes.cast(kind)
