"""Quantiles of the lift (X - Y) / |Y| of a key X over its baseline Y.

Its CDF is the expectation, over Y, of X's CDF at the value that would make that lift. Each quantile is found by secant
steps on the probit of that CDF, which is nearly a straight line in the logarithm of the ratio.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import log_expit, ndtr, ndtri

from posterity.families import Distribution
from posterity.families.arrays import Array
from posterity.inference.decisions.indices import Indices, distinct_pairs
from posterity.inference.decisions.sampling import link_of

_TAIL = 1e-11
_TOLERANCE = 1e-8
_ROWS_AT_ONCE = 1_000

# Clenshaw-Curtis. Its nodes include a panel's edges, so a step in a monotone integrand cannot hide from it.
_NODES = chebyshev.chebpts2(25)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_WEIGHTS = chebyshev.chebval(1, chebyshev.chebint(_TO_SERIES, lbnd=-1))


def lift_quantiles(scores: Distribution, baselines: Distribution, probabilities: Sequence[float]) -> Array:
    """A row for each probability, and a column for each pair of proper distributions."""
    first, position = distinct_pairs(scores.distinct_keys()[1], baselines.distinct_keys()[1])
    found = []
    for rows in np.split(first, range(_ROWS_AT_ONCE, len(first), _ROWS_AT_ONCE)):
        pairs = _Pairs(scores[rows], baselines[rows])
        which = np.tile(np.arange(len(rows)), len(probabilities))
        found.append(pairs.quantile(which, np.repeat(probabilities, len(rows))).reshape(-1, len(rows)))
    return np.concatenate(found, axis=1)[:, position]


class _Pairs:
    """The unknown, s, is the log ratio where values are positive, and otherwise the lift itself."""

    def __init__(self, scores: Distribution, baselines: Distribution) -> None:
        self.positive, self.share = link_of(scores) != "identity", link_of(scores) == "logit"
        self.keys, self.baselines = scores.unbounded(), baselines.unbounded()
        middle = ndtr([[-1], [0], [1]])
        x, y = self.keys.quantile(middle), self.baselines.quantile(middle)
        self.edges = np.insert(self.baselines.quantile([[_TAIL], [1 - _TAIL]]), 1, y[1], axis=0)
        x, y = (log_expit(x), log_expit(y)) if self.share else (x, y)
        size = 1 if self.positive else np.hypot(y[1], (y[2] - y[0]) / 2)
        self.center = (x[1] - y[1]) / size
        self.width = np.hypot(x[2] - x[0], (y[2] - y[0]) * (1 if self.positive else x[1] / size)) / 2 / size

    def quantile(self, pair: Indices, p: Array) -> Array:
        target, stride = ndtri(p), self.width[pair]
        s = self.center[pair] + target * stride
        low, high, last_s, last_miss = (np.full(len(s), value) for value in (-np.inf, np.inf, np.nan, np.nan))
        live = np.arange(len(s))
        for _ in range(100):
            now = s[live]
            miss = ndtri(np.clip(self._cdf(pair[live], now), _TAIL, 1 - _TAIL)) - target[live]
            low[live], high[live] = np.where(miss < 0, now, low[live]), np.where(miss > 0, now, high[live])
            with np.errstate(divide="ignore", invalid="ignore"):
                secant = (now - last_s[live]) / (miss - last_miss[live])
                limit = stride[live] * np.where(np.isnan(last_s[live]), 1, 8)
                stride[live] = np.where(secant > 0, np.minimum(secant, limit), limit)
                step = now - miss * stride[live]
                s[live] = np.where((low[live] <= step) & (step <= high[live]), step, (low[live] + high[live]) / 2)
            last_s[live], last_miss[live] = now, miss
            live = live[(np.abs(miss) > 1e-6) & (s[live] != now)]
            if not len(live):
                break
        with np.errstate(over="ignore"):
            return np.asarray(np.expm1(s) if self.positive else s)

    def _cdf(self, pair: Indices, s: Array) -> Array:
        return _expectation(
            self.baselines[pair],
            self.edges[:, pair],
            lambda rows, y: self.keys[pair[rows]].cdf(self._lifted(y, s[rows])),
        )

    def _lifted(self, y: Array, s: Array) -> Array:
        """Where a key would lie, on the unbounded scale, to have this lift over y."""
        if not self.share:
            return y + (s if self.positive else s * np.abs(y))
        log_x = np.minimum(log_expit(y) + s, -1e-300)
        return np.where(log_x < -1e-300, log_x - np.log(-np.expm1(log_x)), np.inf)


def _expectation(laws: Distribution, edges: Array, function: Callable[[Indices, Array], Array]) -> Array:
    """The mean under each law of a monotone function between 0 and 1, from panels that are cut until they converge."""
    total, rows = np.zeros(len(laws)), np.arange(len(laws))
    while len(rows):
        mass = np.diff(laws[rows].cdf(edges), axis=0).ravel()
        rows, low, high = np.tile(rows, len(edges) - 1), edges[:-1].ravel(), edges[1:].ravel()
        nodes = low + (high - low) / 2 * (1 + _NODES[:, None])
        density = np.exp(laws[rows].log_pdf(nodes)) * (high - low) / 2
        values = function(rows, nodes)
        flat = mass * np.ptp(values, axis=0)
        error = np.abs(_WEIGHTS @ density - mass) + np.abs(_TO_SERIES[-3:] @ (density * values)).sum(axis=0) / 10
        # Rounding can keep a panel from ever converging. Easing the tolerance as panels multiply bounds the work.
        passed = ~(np.minimum(flat, error) > _TOLERANCE * np.maximum(1, np.bincount(rows)[rows] / 24) ** 4)
        estimate = np.where(flat < error, mass * values.mean(axis=0), _WEIGHTS @ (density * values))
        total += np.bincount(rows[passed], estimate[passed], len(total))
        rows, edges = rows[~passed], np.linspace(low[~passed], high[~passed], 4)
    return total
