"""Two ways to forget, both by whole buckets of event time: a half-life, and a Kalman filter for a drifting mean."""

from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.config import Config, Metric
from posterity.config.base import duration_us
from posterity.errors import ConfigError
from posterity.families import Belief, Family, Summary, family_of
from posterity.families.arrays import Array, floats, ratio

_MEAN_LENGTH = {"mo": 30.436875 / 31, "y": 365.2425 / 366}
"""Of a calendar bucket, as a share of the longest."""


class Filtered(NamedTuple):
    before: Belief
    """For each cell, the level as foreseen from its key's earlier cells."""
    latest: Belief
    """For each key, the level in the current bucket."""
    prior_share: Array


def unforgetting(metric: Metric) -> Family:
    """The metric's family, as if it kept all of history."""
    return family_of(msgspec.structs.replace(metric, half_life=None, drift=None))


def decay(half_life: str | None, age_us: ArrayLike) -> Array:
    """The weight of observations of some age. Those dated in the future count in full."""
    age_us = np.maximum(floats(age_us), 0)
    return np.ones_like(age_us) if half_life is None else np.exp2(-age_us / duration_us(half_life))


def filter_levels(
    config: Config,
    family: Family,
    prior: Belief,
    seen: Summary,
    rows: NDArray[np.int64],
    buckets_us: NDArray[np.int64],
    current_us: int,
) -> Filtered:
    """The local-level model: each key's mean is a random walk that gains the variance `drift` in every bucket.

    `prior` has a row for each key, and describes its level in its first bucket. `seen` has a row for each cell, in
    order of key (`rows`) and then of bucket.
    """
    if prior.arrays().keys() != {"mu", "precision"}:
        raise ConfigError("A metric with drift needs one normal prior, not a mixture.")
    length_us = config.bucket_us * _MEAN_LENGTH.get(config.bucket.lstrip("0123456789"), 1)
    mu, precision = (prior.arrays()[name].copy() for name in ("mu", "precision"))
    share, last_us = np.ones(len(prior)), np.full(len(prior), np.iinfo(np.int64).max)
    foreseen = np.empty((2, len(rows)))

    def drifted(keys: NDArray[np.int64] | slice, bucket_us: ArrayLike) -> Array:
        steps = np.rint(np.maximum(floats(bucket_us) - last_us[keys], 0) / length_us)
        return floats(precision[keys] / (1 + precision[keys] * steps * (family.metric.drift or 0)))

    for cells in in_step(rows):
        keys, bucket_us = rows[cells], np.minimum(buckets_us[cells], current_us)
        foreseen[:, cells] = mu[keys], drifted(keys, bucket_us)
        after = family.belief(mu=foreseen[0, cells], precision=foreseen[1, cells]).update(seen[cells]).arrays()
        share[keys] *= ratio(foreseen[1, cells], after["precision"], 1.0)
        mu[keys], precision[keys], last_us[keys] = after["mu"], after["precision"], bucket_us
    latest = family.belief(mu=mu, precision=drifted(slice(None), current_us))
    return Filtered(family.belief(mu=foreseen[0], precision=foreseen[1]), latest, share)


def in_step(rows: NDArray[np.int64]) -> list[NDArray[np.intp]]:
    """For cells in order of key: the position of every key's first cell, then of every second cell, and so on."""
    place = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return np.split(np.argsort(place, kind="stable"), np.cumsum(np.bincount(place))[:-1])
