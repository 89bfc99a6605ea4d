"""What was believed of each cell before its bucket began: the key's earlier cells, under the prior of that time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config import Config
from posterity.config.metrics import PriorSetting
from posterity.families import Belief, Family, Summary, family_of
from posterity.families.arrays import Mask
from posterity.inference.basis import basis_from
from posterity.inference.beliefs import priors_of
from posterity.inference.forgetting import decay, filter_levels, in_step
from posterity.inference.grouping import ROW, Grouped, key_names, roll_up
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import CLOCK, DELAYS

_REFIT_GROWTH = 1.1
"""A prior that comes from the data is worked out again whenever they have grown by this factor."""


class Foresight(NamedTuple):
    """A row for each cell after the first bucket."""

    family: Family
    belief: Belief
    seen: Summary
    is_new: Mask


def foresee(
    config: Config, metric: str, cells: pl.DataFrame, training: pl.DataFrame, prior: PriorSetting | None
) -> Foresight:
    """Pooled and empirical priors come from the earlier buckets of `training`, so nothing leaks from the future."""
    family = family_of(config.metric(metric))
    grouped = Grouped.of(cells, key_names(config, metric, cells))
    cells = grouped.in_order()
    rows, buckets_us, seen = cells[ROW].to_numpy().astype(np.int64), cells["bucket"].to_numpy(), family.summarize(cells)
    is_new = np.diff(rows, prepend=-1) > 0
    priors = _priors_then(config, metric, family, grouped.keys[rows], buckets_us, training, prior)
    if family.metric.drift is None:
        belief = priors.update(_earlier(seen, rows, buckets_us, family.metric.half_life))
    else:
        belief = filter_levels(config, family, priors[is_new], seen, rows, buckets_us, int(buckets_us.max())).before
    scored = buckets_us > buckets_us.min()
    return Foresight(family, belief[scored], seen[scored], is_new[scored])


def _earlier(seen: Summary, rows: NDArray[np.int64], buckets_us: NDArray[np.int64], half_life: str | None) -> Summary:
    """For each cell, its key's earlier cells. As in a report, the bucket just ended has not been discounted."""
    sums = {name: np.zeros_like(values) for name, values in seen.arrays().items()}
    earlier = replace(seen, **sums)
    distinct_us, place = np.unique(buckets_us, return_inverse=True)
    as_of_us = distinct_us[np.maximum(place - 1, 0)]
    for cells in in_step(rows)[1:]:
        last = cells - 1
        kept = earlier[last].weighted(decay(half_life, as_of_us[cells] - as_of_us[last]))
        added = seen[last].weighted(decay(half_life, as_of_us[cells] - buckets_us[last]))
        for name, values in (kept + added).arrays().items():
            sums[name][cells] = values
    return earlier


def _priors_then(
    config: Config,
    metric: str,
    family: Family,
    keys: pl.DataFrame,
    buckets_us: NDArray[np.int64],
    training: pl.DataFrame,
    prior: PriorSetting | None,
) -> Belief:
    totals, empty = roll_up(training, []).sort("bucket"), Ledger.of(config).tables
    starts_us, grown = [], -1.0
    for bucket_us, before in totals.select("bucket", (pl.col("n").cum_sum() - pl.col("n")).cast(pl.Float64)).rows():
        if before > grown:
            starts_us.append(bucket_us)
            grown = before * _REFIT_GROWTH
    era = np.searchsorted(starts_us, buckets_us, side="right") - 1
    parts = []
    for number in np.unique(era):
        past, rows = pl.col("bucket") < starts_us[number], np.flatnonzero(era == number)
        basis = basis_from(
            config, metric, totals.filter(past), empty[DELAYS], empty[CLOCK], training.filter(past), prior=prior
        )
        parts.append(priors_of(family, keys[rows], basis))
    return parts[0].followed_by(*parts[1:])[np.argsort(np.argsort(era, kind="stable"))]
