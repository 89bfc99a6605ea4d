"""Building nested columns from their parts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from posterity.events.fields import loosely
from posterity.events.registry.wire import Integers
from posterity.events.text import number_text, text_of

_YEARS_1_TO_9999_S = (-62_135_596_800, 253_402_300_799)


class Wanted:
    """The names worth reading, at any level: the steps of some fields' paths, or with None, all."""

    def __init__(self, fields: Iterable[str] | None) -> None:
        self._steps = None if fields is None else {loosely(step) for field in fields for step in field.split(".")}

    def __contains__(self, name: object) -> bool:
        return self._steps is None or loosely(str(name)) in self._steps


def nulls(height: int) -> pl.Series:
    return pl.Series(dtype=pl.Null).clear(height)


def objects(members: Mapping[str, pl.Series], height: int) -> pl.Series:
    """Structs, which must have at least one member."""
    return pl.DataFrame(members or {"": nulls(height)}).to_struct()


def lists(items: pl.Series, lengths: Integers) -> pl.Series:
    bounds = np.append(0, np.cumsum(lengths, dtype=np.int64))
    return pl.Series(pa.LargeListArray.from_arrays(bounds, items.rechunk().to_arrow()))


def maps(entries: pl.Series) -> pl.Series:
    """From lists of structs of a `key` and a `value`."""
    dtype: Any = entries.dtype
    value = dtype.inner.fields[1].dtype if isinstance(dtype.inner, pl.Struct) else pl.Null
    return entries.cast(pl.List(pl.Struct({"key": pl.String, "value": value}))).cast(pl.Map(pl.String, value))


def spread(values: pl.Series, places: Integers, height: int) -> pl.Series:
    """The values at their places in a longer column, with nulls between."""
    sources = np.full(height, -1)
    sources[places] = np.arange(len(places))
    if len(places) == height:
        return values.gather(sources)
    return values.gather(pl.Series(pa.array(sources, mask=sources < 0))) if len(places) else values.clear(height)


def stacked(parts: Sequence[pl.Series]) -> pl.Series:
    """Columns end to end. Where their types differ they become text, which reads the same."""
    dtypes = {part.dtype for part in parts if part.dtype != pl.Null}
    if len(dtypes) <= 1:
        dtype = dtypes.pop() if dtypes else pl.Null()
        return pl.concat([pl.Series(dtype=dtype), *(part.cast(dtype) for part in parts)], rechunk=True)
    if all(isinstance(dtype, pl.Struct) for dtype in dtypes):
        whole = _stacked_objects(parts)
    elif all(isinstance(dtype, pl.List) for dtype in dtypes):
        whole = _stacked_lists(parts)
    elif all(isinstance(dtype, pl.Map) for dtype in dtypes):
        whole = maps(_stacked_lists([part if part.dtype == pl.Null else part.map.entries() for part in parts]))
    else:
        return pl.concat([text_of(part) for part in parts])
    return pl.select(pl.when(pl.concat([part.is_not_null() for part in parts])).then(whole)).to_series()


def moments(ticks: pl.Series, per_second: int, zone: str | None) -> pl.Series:
    """Ticks since the epoch, null outside the years that a date can have."""
    first, last = (max(-(2**63), min(2**63 - 1, seconds * per_second)) for seconds in _YEARS_1_TO_9999_S)
    ticks = pl.select(pl.when(ticks.is_between(first, last)).then(ticks)).to_series()
    time_us = ticks // (per_second // 10**6) if per_second > 10**6 else ticks * (10**6 // per_second)
    return time_us.cast(pl.Datetime("us", zone))


def decimal_text(unscaled: bytes, scale: int) -> str:
    """Of a big-endian whole number times ten to the power of minus `scale`. One too long to be an amount is NaN.

    >>> decimal_text(b"\\xfb\\x1e", 2)
    '-12.5'
    """
    return number_text(f"{int.from_bytes(unscaled, signed=True)}e{-scale}") if len(unscaled) <= 256 else "NaN"


def _stacked_objects(parts: Sequence[pl.Series]) -> pl.Series:
    frames = [pl.DataFrame() if part.dtype == pl.Null else part.struct.unnest() for part in parts]
    members = {
        name: stacked([f.get_column(name, default=nulls(len(part))) for f, part in zip(frames, parts, strict=True)])
        for name in dict.fromkeys(name for frame in frames for name in frame.columns)
    }
    return objects(members, sum(map(len, parts)))


def _stacked_lists(parts: Sequence[pl.Series]) -> pl.Series:
    parts = [part.cast(pl.List(pl.Null)) if part.dtype == pl.Null else part for part in parts]
    items = stacked([part.explode(empty_as_null=False, keep_nulls=False) for part in parts])
    return lists(items, pl.concat([part.list.len().fill_null(0) for part in parts]).to_numpy())
