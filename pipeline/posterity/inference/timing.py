"""All that reading needs to know about time, from sums over every key."""

import msgspec
import polars as pl

from posterity.config import Config
from posterity.config.base import SECOND_US, duration_us
from posterity.inference.clock import bucket_around, now_of
from posterity.inference.delays import DelayCurve, configured_curve, learned_curve
from posterity.inference.starts import Shape, shapes_of, traffic


class Timing(msgspec.Struct, frozen=True, kw_only=True):
    now_us: int | None = None
    """The time up to which outcomes are known. None before the first event."""
    current_us: int | None = None
    """The bucket from which ages are counted for forgetting."""
    open_us: int | None = None
    """The first bucket that may hold pending trials."""
    delay: DelayCurve | None = None
    shapes: tuple[Shape, ...] = ()
    shared_doubt: float = 0.0
    """The doubt about the share of all the metric's outcomes that has arrived."""


def timing_of(
    config: Config, metric: str, totals: pl.DataFrame, delays: pl.DataFrame, clock: pl.DataFrame, until_us: int | None
) -> Timing:
    """An `until_us` after the newest events says that time has passed. One before them hides no outcome."""
    settings, newest_us = config.metrics[metric], now_of(config, clock)
    if newest_us is None:
        return Timing()
    now_us = newest_us if until_us is None else max(newest_us, until_us)
    current_us, _ = bucket_around(config, newest_us if until_us is None else until_us - 1)
    if not (settings.awaits_outcome and settings.window_us and config.impressions.time):
        return Timing(now_us=now_us, current_us=current_us)

    open_us, _ = bucket_around(config, now_us - sum(link.window_us for link in config.chain(metric)))
    is_open = pl.col("bucket") >= open_us
    trials = traffic(config, metric, totals.filter(is_open), clock.filter(is_open), now_us)
    window_s = settings.window_us / SECOND_US
    if settings.delay is not None:
        delay = configured_curve(window_s, duration_us(settings.delay) / SECOND_US)
    elif config.outcomes[settings.outcome or ""].time is None:
        delay = DelayCurve((0.0, window_s), (1.0, 1.0), (0.0, 0.0))
    else:
        delay = learned_curve(window_s, delays.filter(metric=metric), trials)
    shapes = shapes_of(trials, window_s, config.bucket_us / SECOND_US)
    return Timing(now_us=now_us, current_us=current_us, open_us=open_us, delay=delay, shapes=shapes)
