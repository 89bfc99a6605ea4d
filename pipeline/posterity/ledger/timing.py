"""How a ledger records time: buckets, and the coarse integers from which pending trials are estimated."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config import Config
from posterity.config.base import SECOND_US

BAND_EDGES_US = np.array([0] + [SECOND_US * (4 + step) * 2**power // 16 for power in range(36) for step in range(4)])
"""Band b holds the delays in (edge[b - 1], edge[b]], four bands to a doubling; band 0 holds those up to zero."""


def bucket_of(config: Config, time_us: pl.Expr) -> pl.Expr:
    """The start of the bucket that holds each time, in microseconds since the epoch."""
    return _local(config, time_us).dt.truncate(config.bucket).dt.epoch("us")


def with_buckets(config: Config, events: pl.DataFrame) -> pl.DataFrame:
    """Some events with their `bucket`. Most batches lie in one, and a constant column costs nothing a row.

    Where clocks go back, a bucket may be interrupted by the next, so only in UTC do the ends speak for the middle.
    """
    time_us = pl.col("time")
    if config.timezone == "UTC":
        ends = events.select_seq(first=bucket_of(config, time_us.min()), last=bucket_of(config, time_us.max()))
        first, last = ends.row(0)
        if first == last:
            return events.with_columns_seq(bucket=pl.lit(first, pl.Int64))
    return events.with_columns_seq(bucket=bucket_of(config, time_us))


def bucket_end(config: Config, bucket_us: pl.Expr) -> pl.Expr:
    """The start of the next bucket."""
    return bucket_of(config, bucket_us + config.bucket_us * 5 // 4)


def band_of(delay_us: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.searchsorted(BAND_EDGES_US, delay_us)


def start_tick_us(config: Config, metric: str) -> int:
    """The unit of a cell's `start_ticks`: a second, unless that would make their squares large."""
    span_us = config.bucket_us + sum(parent.window_us for parent in config.chain(metric)[1:])
    return max(SECOND_US, span_us >> 17)


def slot_us(config: Config) -> int:
    """The width of the clock's slots, in whole seconds: five minutes for daily buckets."""
    return max(1, config.bucket_us // 288 // SECOND_US) * SECOND_US


def _local(config: Config, time_us: pl.Expr) -> pl.Expr:
    return time_us.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(config.timezone)
