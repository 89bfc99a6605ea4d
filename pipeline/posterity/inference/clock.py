"""What time it is, by a ledger's own events: reading never looks at the wall clock."""

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from posterity.config import Config
from posterity.config.base import DAY_US, SECOND_US
from posterity.families.arrays import Array, Mask
from posterity.ledger.timing import bucket_end, bucket_of, slot_us

_LOOK_BACK = 1000
_RHYTHM = 15
"""The gaps before a slot from which the usual gap is judged."""


def now_of(config: Config, clock: pl.DataFrame) -> int | None:
    """The time of the newest events, to the second, leaving out strays from the future."""
    slots = clock.group_by("slot").agg(pl.col("n").sum().cast(pl.Float64)).sort("slot")
    if slots.is_empty():
        return None
    starts_us = slots["slot"].to_numpy()
    strays = np.flatnonzero(_starts_strays(config, starts_us, slots["n"].to_numpy()))
    newest_us = int(starts_us[strays[0] if len(strays) else -1])
    return int(spans(config, clock.filter(slot=newest_us))["last_us"].to_numpy().max())


def spans(config: Config, clock: pl.DataFrame) -> pl.DataFrame:
    """Each row's `first_us` and `last_us`: exact for one event, two, or any number evenly spaced."""
    n, (mean_s, sd_s) = pl.col("n").cast(pl.Float64), moments("n", "seconds", "squares")
    reach_s = sd_s * (3 * (n - 1) / (n + 1)).sqrt()
    longest_s = slot_us(config) // SECOND_US - 1
    first, last = ((mean_s + side * reach_s).round().clip(0, longest_s).cast(pl.Int64) for side in (-1, 1))
    return clock.select(first_us=pl.col("slot") + first * SECOND_US, last_us=pl.col("slot") + last * SECOND_US)


def moments(count: str, total: str, squares: str) -> tuple[pl.Expr, pl.Expr]:
    """The mean and standard deviation behind three exact sums."""
    n, spread = pl.col(count).cast(pl.Float64), pl.col(count) * pl.col(squares) - pl.col(total) * pl.col(total)
    return pl.col(total).cast(pl.Float64) / n, spread.cast(pl.Float64).sqrt() / n


def bucket_around(config: Config, time_us: int) -> tuple[int, int]:
    """The start and end of the bucket that holds a time."""
    start = bucket_of(config, pl.lit(time_us, pl.Int64))
    start_us, end_us = pl.select(start=start, end=bucket_end(config, start)).row(0)
    return start_us, end_us


def _starts_strays(config: Config, starts_us: NDArray[np.int64], events: Array) -> Mask:
    """For each gap between slots, whether all that follows is too few events, too far ahead, to be believed.

    Where traffic has a rhythm, a gap of an hour (for daily buckets) can be too far. A log of a few slots has none, so
    only most of a year is. Decades are too far for any minority.
    """
    gaps_us, so_far = np.diff(starts_us).astype(float), np.cumsum(events)
    after = so_far[-1] - so_far[:-1]
    before = (so_far - np.concatenate([np.zeros(_LOOK_BACK), so_far])[: len(so_far)])[:-1]
    usual_us = np.full(len(gaps_us), np.inf)
    if (suspects := np.flatnonzero(gaps_us > 12 * slot_us(config))).size and len(gaps_us) > _RHYTHM:
        suspects = suspects[suspects >= _RHYTHM]
        usual_us[suspects] = np.median(sliding_window_view(gaps_us, _RHYTHM)[suspects - _RHYTHM], axis=1)
    off_rhythm = (gaps_us > 20 * usual_us) & (after <= np.maximum(2, before / 1000))
    far = (gaps_us > max(300 * DAY_US, 4 * config.bucket_us)) & (after <= np.maximum(2, before / 100))
    absurd = gaps_us > max(20 * 365 * DAY_US, 4 * config.bucket_us)
    return np.asarray((off_rhythm | far | absurd) & (after <= before))
