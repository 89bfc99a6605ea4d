"""Statistics with the effect of a stratum taken out, so that keys are compared only where they ran side by side.

Each cell's rate is modelled as its key's times its stratum's, as Mantel and Haenszel do; means add instead. A key is
then given the statistics that it would have had on the overall mix of strata, shrunk to the information that its
overlap with the other keys really holds. The prior meets them once, as it would any others.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from posterity.errors import ConfigError
from posterity.families import Summary
from posterity.families.arrays import Array, Mask, floats, ratio
from posterity.families.summary import Arrivals, Moments, Trials
from posterity.inference.decisions.indices import Indices

MAX_SMALLER_SIDE = 2_000


def standardized(cells: Summary, key: Indices, stratum: Indices) -> tuple[Summary, Mask]:
    """A row for each key, and which keys are linked to the main body of the others by shared strata."""
    keys, strata = int(key.max()) + 1, int(stratum.max()) + 1
    if min(keys, strata) > MAX_SMALLER_SIDE:
        raise ConfigError(
            f"within takes at most {MAX_SMALLER_SIDE:,} keys or else {MAX_SMALLER_SIDE:,} strata in a group, "
            f"not {keys:,} and {strata:,}."
        )
    if isinstance(cells, Moments) and cells.mean.ndim == 1:
        informs = cells.n > 0
    elif isinstance(cells, Trials | Arrivals):
        events, exposure = _counts(cells)
        informs = (exposure > 0) & (np.bincount(stratum, events)[stratum] > 0)
    else:
        raise ConfigError("within needs a metric with one rate or one mean for each key.")
    if not informs.any():
        return cells.pooled(key, keys), np.ones(keys, dtype=bool)

    links = sparse.coo_array((cells.n[informs], (key[informs], keys + stratum[informs])), shape=(keys + strata,) * 2)
    component = connected_components(links, directed=False)[1][key]
    used = informs & (component == np.bincount(component, informs).argmax())
    present, position = np.unique(key[used], return_inverse=True)
    design = position, np.unique(stratum[used], return_inverse=True)[1]
    adjusted = _means(cells[used], *design) if isinstance(cells, Moments) else _rates(cells[used], *design)
    return adjusted.pooled(present, keys), np.bincount(key, informs & ~used) == 0


def _counts(cells: Trials | Arrivals) -> tuple[Array, Array]:
    return (cells.successes, cells.n) if isinstance(cells, Trials) else (cells.events, cells.exposure)


def _rates(cells: Trials | Arrivals, key: Indices, stratum: Indices) -> Summary:
    events, exposure = _counts(cells)
    rates = _fit_rates(events, exposure, key, stratum)
    effects = np.bincount(stratum, events) / np.bincount(stratum, exposure * rates[key])
    kept = _Design(exposure * rates[key] * effects[stratum], key, stratum).efficiency()
    exposure = np.bincount(key, exposure * effects[stratum]) / np.average(effects[stratum], weights=exposure)
    pooled = cells.pooled(key, len(rates))
    if isinstance(pooled, Arrivals):
        return replace(pooled, exposure=exposure).weighted(kept)
    failures = np.maximum(exposure - pooled.successes, 0)
    return replace(pooled, n=pooled.successes + failures, failures=failures).weighted(kept)


def _fit_rates(events: Array, exposure: Array, key: Indices, stratum: Indices) -> Array:
    """The keys' relative rates, by Newton's method. A made-up stratum with half an event of each keeps them finite."""
    keys = int(key.max()) + 1
    events, exposure = np.append(events, np.full(keys, 0.5)), np.append(exposure, np.ones(keys))
    key, stratum = np.append(key, np.arange(keys)), np.append(stratum, np.full(keys, stratum.max() + 1))
    rates = np.ones(keys)
    for _ in range(200):
        expected = exposure * rates[key]
        expected *= (np.bincount(stratum, events) / np.bincount(stratum, expected))[stratum]
        step = _Design(expected, key, stratum).solve(np.bincount(key, events - expected))
        rates *= np.exp(np.clip(step, -1, 1))
        if np.ptp(step) < 1e-8:
            break
    return rates


def _means(cells: Moments, key: Indices, stratum: Indices) -> Summary:
    def by_stratum(values: Array) -> Array:
        return (np.bincount(stratum, cells.n * values) / np.bincount(stratum, cells.n))[stratum]

    design = _Design(cells.n, key, stratum)
    means = design.solve(np.bincount(key, cells.n * (cells.mean - by_stratum(cells.mean))))
    effects = by_stratum(cells.mean - means[key])
    pooled = replace(cells, mean=cells.mean - (effects - np.average(effects, weights=cells.n))).pooled(key, len(means))
    # Fitting the strata used up degrees of freedom, and must not lend a spread to values that had none.
    freedom = cells.n.sum() - len(means)
    inflation = ratio(freedom, freedom - stratum.max(), 0.0) * (cells.pooled(key, len(means)).scatter > 0)
    return replace(pooled, scatter=pooled.scatter * inflation).weighted(design.efficiency())


class _Design:
    """The information about keys that is left once strata are fitted: D - W C^-1 W', for a connected table of weights
    W with row sums D and column sums C. Its inverse is D^-1/2 (I + B B') D^-1/2, where B has the shorter side's rank.
    """

    def __init__(self, weights: Array, key: Indices, stratum: Indices) -> None:
        self.totals = np.bincount(key, weights)
        table = sparse.csr_array(
            (weights / np.sqrt(self.totals[key] * np.bincount(stratum, weights)[stratum]), (key, stratum))
        )
        wide = table.shape[0] <= table.shape[1]
        shared, vectors = np.linalg.eigh((table @ table.T if wide else table.T @ table).toarray())
        # The last eigenvalue, 1, is the level common to all keys, which strata absorb.
        shared, vectors = np.clip(shared[:-1], 0, 1 - 1e-14), vectors[:, :-1]
        self.b = (vectors * np.sqrt(shared) if wide else table @ vectors) / np.sqrt(1 - shared)

    def solve(self, gradient: ArrayLike) -> Array:
        scaled = floats(gradient) / np.sqrt(self.totals)
        return np.asarray((scaled + self.b @ (self.b.T @ scaled)) / np.sqrt(self.totals))

    def efficiency(self) -> Array:
        """The variance of each key's contrast with the rest if all had the same mix of strata, over what it is."""
        ideal = 1 - self.totals / self.totals.sum()
        return ratio(ideal, ideal + np.square(self.b).sum(axis=1), 1.0)
