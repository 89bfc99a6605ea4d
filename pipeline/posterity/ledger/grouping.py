"""Sums by group, without hashing where the groups can be numbered directly."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

_NULL = -1


class _Axis(NamedTuple):
    """A progression that holds all of a column's values, as integers."""

    name: str
    first: int
    step: int
    length: int


def sum_by(rows: pl.DataFrame, keys: Sequence[str], sums: Sequence[str], count: str | None = None) -> pl.DataFrame:
    """For each group, its `keys`, the sums of its `sums`, and its number of rows in a column named by `count`."""
    numbered = rows.height and not any(rows.schema[key] == pl.String for key in keys)
    axes = _axes(rows, keys) if numbered else []
    size = math.prod(axis.length for axis in axes)
    narrow = _narrow(rows, sums) if axes and size <= 4 * rows.height + 200_000 else None
    if narrow is None:
        counts = {} if count is None else {count: pl.len().cast(pl.Int64)}
        return rows.group_by(pl.selectors.by_name(keys)).agg(pl.col(sums).sum(), **counts)
    group = _numbers(rows, axes)
    counted = np.bincount(group, minlength=size)
    present = np.flatnonzero(counted > 0)
    places = np.unravel_index(present, [axis.length for axis in axes])
    columns = [
        _values(pl.Series(axis.name, place * axis.step + axis.first), rows.schema[axis.name])
        for axis, place in zip(axes, places, strict=True)
    ]
    for name, values in narrow.items():
        total = np.zeros(size, np.int64)
        np.add.at(total, group, values)
        columns.append(pl.Series(name, total[present]).cast(rows.schema[name]))
    return pl.DataFrame(columns if count is None else [*columns, pl.Series(count, counted[present])])


def _narrow(rows: pl.DataFrame, sums: Sequence[str]) -> dict[str, NDArray[np.int64]] | None:
    """The columns as Int64, unless some sum might not fit. Whoever makes a column Int64 has already seen to that."""
    narrow = {}
    for name in sums:
        column = rows[name].cast(pl.Int64, strict=False)
        narrow[name] = values = column.to_numpy()
        if rows.schema[name] == pl.Int128 and (column.has_nulls() or np.abs(values, dtype=float).sum() > 2**62):
            return None
    return narrow


def _axes(rows: pl.DataFrame, keys: Sequence[str]) -> list[_Axis]:
    """By expressions, which leave a constant column as one value."""
    codes = pl.selectors.by_name(keys).as_expr().to_physical()
    ends = rows.select_seq(
        codes.min().name.prefix("low:"), codes.max().name.prefix("high:"), codes.has_nulls().name.prefix("null:")
    ).row(0)
    axes = []
    for place, key in enumerate(keys):
        low, high, has_nulls = ends[place :: len(keys)]
        low, high, step = _NULL if has_nulls else low, _NULL if high is None else high, 1
        if rows.schema[key] == pl.Int64 and high - low > 100_000:
            step = int(np.gcd.reduce(rows[key].unique().to_numpy() - low))
        axes.append(_Axis(key, low, step, (high - low) // step + 1))
    return axes


def _numbers(rows: pl.DataFrame, axes: list[_Axis]) -> NDArray[np.intp]:
    """Each row's place in the grid of the axes."""
    group = None
    for name, first, step, length in axes:
        if length > 1:
            codes = rows[name].to_physical()
            codes = codes.cast(pl.Int32).fill_null(_NULL) if codes.has_nulls() else codes
            places = np.subtract(codes.to_numpy(), first, dtype=np.intp)
            if step > 1:
                places //= step
            if group is not None:
                group *= length
                places += group
            group = places
    return np.zeros(rows.height, np.intp) if group is None else group


def _values(codes: pl.Series, kind: pl.DataType) -> pl.Series:
    if isinstance(kind, pl.Categorical):
        return codes.cast(pl.UInt32, strict=False).cat.to(kind)
    return codes.cast(kind)
