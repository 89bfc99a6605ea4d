"""How old a cell's trials are, from the mean and spread of their start times.

One or two trials are placed exactly. More are taken to follow the shape of their bucket's traffic, moved and stretched
to the cell's own mean and spread. Ages are in seconds.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config import Config
from posterity.config.base import SECOND_US
from posterity.families.arrays import Array, ratio
from posterity.inference.clock import moments
from posterity.ledger.shapes import START_SUMS
from posterity.ledger.timing import start_tick_us


class Ages(NamedTuple):
    """Groups of trials, each within one bucket."""

    bucket: NDArray[np.int64]
    n: Array
    mean: Array
    sd: Array


class Shape(msgspec.Struct, frozen=True):
    """The ages in one bucket, as standard scores in rising order with a weight each."""

    bucket: int
    youngest: float
    scores: tuple[float, ...]
    weights: tuple[float, ...]


def ages_of_cells(config: Config, metric: str, cells: pl.DataFrame, now_us: int) -> Ages:
    tick_s = start_tick_us(config, metric) / SECOND_US
    ages = _ages(cells, "bucket", START_SUMS, now_us, tick_s)
    return ages._replace(mean=ages.mean - (tick_s - 1) / 2)


def traffic(config: Config, metric: str, totals: pl.DataFrame, clock: pl.DataFrame, now_us: int) -> Ages:
    """All the metric's trials as many small groups without spread, in order of bucket.

    The clock tells when impressions fell. Where only some of them are trials, each bucket's own sums must do.
    """
    settings = config.metrics[metric]
    if settings.given or settings.where:
        pieces = ages_of_cells(config, metric, totals.sort("bucket"), now_us)
    else:
        slots = clock.filter(outcome=0).sort("bucket", "slot")
        pieces = _ages(slots, "slot", ("n", "seconds", "squares"), now_us, 1.0)
    most = np.clip(20_000 // max(1, len(pieces.n)), 4, 512)
    parts = np.minimum(pieces.n, most).astype(np.int64)
    piece = np.repeat(np.arange(len(parts)), parts)
    place = np.arange(len(piece)) - (np.cumsum(parts) - (parts + 1) / 2)[piece]
    step = pieces.sd * np.sqrt(ratio(12, parts**2 - 1, 0.0))
    ages = pieces.mean[piece] + place * step[piece]
    return Ages(pieces.bucket[piece], (pieces.n / parts)[piece], ages, np.zeros(len(piece)))


def shapes_of(trials: Ages, window_s: float, bucket_s: float) -> tuple[Shape, ...]:
    """For the newest buckets and any that the window's end divides. In the rest, mean and spread say enough."""
    shapes = []
    buckets, firsts = np.unique(trials.bucket, return_index=True)
    for bucket, ages, counts in zip(buckets, *(np.split(x, firsts[1:]) for x in (trials.mean, trials.n)), strict=False):
        if ages.min() < bucket_s or ages.max() >= window_s:
            shapes.append(_shape(int(bucket), ages, counts / counts.sum(), window_s))
    return tuple(shapes)


def averages(ages: Ages, shapes: Sequence[Shape], measure: Callable[[Array], Array]) -> Array:
    """For each of the rows that `measure` makes from ages, its mean over every group's trials."""
    result = (measure(ages.mean - ages.sd) + measure(ages.mean + ages.sd)) / 2
    for shape in shapes:
        rows = np.flatnonzero((ages.bucket == shape.bucket) & (ages.n > 2) & (ages.sd > 0))
        mean = ages.mean[rows]
        stretch = np.clip(ratio(mean - shape.youngest, -shape.scores[0], 0.0), 0, ages.sd[rows])
        total = np.zeros((len(result), len(rows)))
        for score, weight in zip(shape.scores, shape.weights, strict=True):
            total += weight * measure(mean + score * stretch)
        result[:, rows] = total
    return result


def _ages(rows: pl.DataFrame, origin: str, sums: tuple[str, str, str], now_us: int, unit_s: float) -> Ages:
    mean, sd = moments(*sums)
    frame = rows.select(
        "bucket", since=now_us - pl.col(origin), count=pl.col(sums[0]).cast(pl.Float64), mean=mean, sd=sd
    )
    bucket, since_us, count, means, sds = (column.to_numpy() for column in frame)
    return Ages(bucket, count, since_us / SECOND_US - means * unit_s, sds * unit_s)


def _shape(bucket: int, ages: Array, weights: Array, window_s: float) -> Shape:
    """Neighbouring ages are merged, least of all among the youngest and around the window's end."""
    youngest, span = ages.min(), np.ptp(ages)
    mean = (ages * weights).sum()
    sd = np.sqrt(((ages - mean) ** 2 * weights).sum())
    near = span * 0.5 ** np.arange(6, 14)
    cuts = [youngest + span * np.arange(1, 32) / 32, youngest + near, window_s + np.r_[-near[:3], -1e-3, near[:3]]]
    part = np.searchsorted(np.sort(np.concatenate(cuts)), ages)
    merged = np.bincount(part, weights)
    scores = ratio(np.bincount(part, (ages - mean) * weights), merged * sd, 0.0)[merged > 0]
    return Shape(bucket, float(youngest), tuple(scores.tolist()), tuple(merged[merged > 0].tolist()))
