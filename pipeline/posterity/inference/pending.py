"""Pending is not failure: a trial counts for as much as the share of its outcomes that should have arrived."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from posterity.config import Config
from posterity.families import Summary
from posterity.families.arrays import Array, Keyed, ratio
from posterity.families.summary import Arrivals, Moments, Trials
from posterity.inference.starts import ages_of_cells, averages
from posterity.inference.timing import Timing


@dataclass(frozen=True, eq=False)
class Waiting(Summary):
    """Sums over `n` trials, where F is the delay curve at a trial's age."""

    pending: Array
    """Of 1 for a trial inside its window."""
    missing: Array
    """Of 1 - F."""
    spread: Array
    """Of F (1 - F)."""
    doubt: Array
    """Of the standard deviation of F."""


@dataclass(frozen=True, eq=False)
class Correction(Keyed):
    share: Array
    """Of the trials, those that have in effect been observed."""
    trust: Array
    """A weight for the corrected statistics that widens the posterior to their true uncertainty."""

    def apply(self, seen: Summary) -> Summary:
        return seen.matured(self.share).weighted(self.trust)


def waiting_in(config: Config, metric: str, cells: pl.DataFrame, timing: Timing) -> Waiting:
    """A row for each cell."""
    assert timing.delay is not None and timing.now_us is not None
    edges, shares, doubts = (np.array(x) for x in (timing.delay.ages_s, timing.delay.shares, timing.delay.doubts))
    slack_s = 1e-3

    def measure(age: Array) -> Array:
        share = np.interp(age + slack_s, edges, shares, left=0)
        doubt = np.interp(age + slack_s, edges, shares * doubts, left=0)
        return np.stack([age + slack_s < edges[-1], 1 - share, share * (1 - share), doubt])

    ages = ages_of_cells(config, metric, cells, timing.now_us)
    return Waiting(ages.n, *(averages(ages, timing.shapes, measure) * ages.n))


def doubt_of(waiting: Waiting) -> Array:
    """The standard deviation of the log of the trials in effect observed."""
    return ratio(waiting.doubt, waiting.n - waiting.missing, 0.0)


def correction_of(seen: Summary, waiting: Waiting, shared_doubt: float = 0.0) -> Correction:
    """The posterior's relative variance becomes that of the count of outcomes plus that of the delay curve."""
    share, doubt = np.clip(1 - ratio(waiting.missing, waiting.n, 0.0), 0, 1), doubt_of(waiting)
    if isinstance(seen, Trials):
        return _for_trials(seen, waiting, share, doubt, shared_doubt)
    outcomes = np.zeros(len(seen))
    if isinstance(seen, Arrivals):
        outcomes = seen.events + 1
    elif isinstance(seen, Moments) and seen.mean.ndim == 1:
        outcomes = ratio((seen.n * seen.mean) ** 2, seen.scatter, 0.0)
    return Correction(share, 1 / (1 + outcomes * (doubt - shared_doubt) ** 2))


def _for_trials(seen: Trials, waiting: Waiting, share: Array, doubt: Array, shared_doubt: float) -> Correction:
    """A rate cannot pass 1, which bounds the share from below. And a trial succeeds with probability p F, so the count
    has the relative variance (1 - p F) / s, where a Beta would give it (1 - p) / s."""
    least, reach = ratio(seen.successes, seen.n, 0.0), np.exp(2 * np.minimum(doubt, 20))
    most = np.clip(share * reach, least, 1)
    bounded = share / reach < least
    if shared_doubt:  # In a comparison the bound must neither part two like keys nor keep their doubt from cancelling.
        share = np.maximum(share, np.sqrt(least * most))
    else:
        share = np.where(bounded, np.sqrt(least * most), share)
    own = (doubt - shared_doubt) * np.where(bounded, ratio(np.log(ratio(most, least, 1.0).clip(1)) / 4, doubt, 0.0), 1)

    rate = seen.successes / (seen.n * share + 1)
    typical = np.clip(1 - ratio(waiting.spread, waiting.n - waiting.missing, 1.0), 0, 1)
    trust = (1 - rate) / (1 - rate * typical + (seen.successes + 1) * own**2)
    return Correction(share, np.where(seen.failures > 0, trust, 1.0))
