"""What each key has shown, after forgetting and after correcting for delay, and before any prior."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config import Config
from posterity.families import Family, Summary
from posterity.inference.forgetting import decay
from posterity.inference.grouping import ROW, Grouped
from posterity.inference.pending import Correction, Waiting, correction_of, waiting_in
from posterity.inference.timing import Timing


class Observed(NamedTuple):
    counted: Summary
    corrected: Summary
    """The same as `counted` for keys with nothing pending."""
    pending: NDArray[np.int64]
    correction: Correction


def observe(
    config: Config, metric: str, family: Family, grouped: Grouped, timing: Timing, *, comparing: bool = False
) -> Observed:
    """A row for each key. When `comparing`, the doubt about the delay curve that all keys share is left out."""
    half_life, count, current_us = family.metric.half_life, len(grouped), timing.current_us or 0
    if half_life is None:
        counted = family.summarize(grouped.totals)
        trials = grouped.totals.get_column("trials_started", default=grouped.totals["n"]).cast(pl.Float64).to_numpy()
    else:
        cells = grouped.in_order()
        rows, weights = cells[ROW].to_numpy(), decay(half_life, current_us - cells["bucket"].to_numpy())
        counted = family.summarize(cells).weighted(weights).pooled(rows, count)
        started = cells.get_column("trials_started", default=cells["n"]).cast(pl.Float64).to_numpy()
        trials = np.bincount(rows, started * weights, count).astype(np.float64)
    if timing.open_us is None:
        return Observed(counted, counted, np.zeros(count, np.int64), Correction(np.ones(count), np.ones(count)))

    cells = grouped.in_order(timing.open_us)
    rows, each = cells[ROW].to_numpy(), waiting_in(config, metric, cells, timing)
    pending = np.rint(np.bincount(rows, each.pending, count)).astype(np.int64)
    weights = decay(half_life, current_us - cells["bucket"].to_numpy()) * (pending[rows] > 0)
    waiting = Waiting(**each.weighted(weights).pooled(rows, count).arrays() | {"n": trials})
    found = correction_of(counted, waiting, timing.shared_doubt if comparing else 0.0)
    correction = Correction(*(np.where(pending > 0, values, 1.0) for values in (found.share, found.trust)))
    return Observed(counted, correction.apply(counted), pending, correction)
