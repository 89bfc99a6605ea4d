"""Quantiles of the variable that `f_tails` describes. Most take one evaluation of the tail, and few more than two."""

import numpy as np
from scipy import special

from posterity.families.arrays import Array, Mask
from posterity.families.distributions.f_tails import log_drop, log_peak, tails

_MOST_STEPS = 200


def quantile(a: Array, b: Array, below: Array, above: Array) -> Array:
    """The d with these probabilities below and above it. Both are given, so that either may be tiny."""
    peak = log_peak(a, b)
    low, high = _bracket(a, b, peak, below, above)
    side = np.where(below < above, 1.0, -1.0)
    target = np.minimum(below, above)
    d = _paulson(a, b, side * special.ndtri(target))
    d = np.where(np.isnan(d), np.where(side > 0, low, np.minimum(high, np.maximum(low, 0))), np.clip(d, low, high))
    result = np.where((target == 0) & (a > 0), -side * np.inf, np.nan)
    rows = np.flatnonzero((target > 0) & (a > 0))
    state = np.stack([a, b, peak, side, target, low, high, d])[:, rows]
    for _ in range(_MOST_STEPS):
        if not len(rows):
            break
        result[rows], unsettled = _improve(state)
        rows, state = rows[unsettled], state[:, unsettled]
    return result


def _bracket(a: Array, b: Array, peak: Array, below: Array, above: Array) -> tuple[Array, Array]:
    """The density lies under both of its exponential asymptotes, and its upper tail under a Gamma's with b large."""
    log_below = np.where(above < 0.5, np.log1p(-above), np.log(below))
    log_above = np.where(below < 0.5, np.log1p(-below), np.log(above))
    low = (log_below + np.log(a) - peak - (a + b) * np.log1p(a / b)) / a
    high = ((a + b) * np.log1p(b / a) - log_above - np.log(b) + peak) / b
    surprise = 1 - log_above
    chernoff = np.log(1 + (np.sqrt(2 * a * surprise) + surprise) / a) + 1
    return low, np.where(b > 100 * surprise, np.minimum(high, chernoff), high)


def _paulson(a: Array, b: Array, score: Array) -> Array:
    """Takes the cube roots of A and B as normal (Paulson 1942). NaN where that is no guide."""
    var_a, var_b = 1 / (9 * a), 1 / (9 * b)
    mean_a, mean_b, square = 1 - var_a, 1 - var_b, score * score
    root = np.sqrt(var_a * mean_b * mean_b + var_b * mean_a * mean_a - square * var_a * var_b)
    guess = 3 * np.log((mean_a * mean_b + score * root) / (mean_b * mean_b - square * var_b))
    return np.where(a > 0.2, guess, np.nan)


def _improve(state: Array) -> tuple[Array, Mask]:
    """Moves d, in place, by a step on the log of the smaller tail; or to the bracket's middle, if that would leave it.

    The step is the inverse function's Taylor series to the fifth power, whose terms follow from the density's.
    """
    a, b, peak, side, target, low, high, d = state
    lower, upper = tails(a, b, d)
    tail = np.where(side > 0, lower, upper)
    miss = np.log(target / tail)
    np.copyto(low, d, where=miss * side > 0)
    np.copyto(high, d, where=miss * side < 0)
    slope = side * np.exp(peak - log_drop(a, b, d)) / tail
    newton = miss / slope
    g0, g1, g2, g3 = _bends(a, b, d, slope)
    reach = np.abs(newton) * np.maximum(np.abs(g0), np.maximum(np.sqrt(np.abs(g1)), np.sqrt(np.sqrt(np.abs(g3)))))
    third, fourth = g1 + 2 * g0 * g0, g2 + g0 * (7 * g1 + 6 * g0 * g0)
    fifth = g3 + 11 * g0 * g2 + 7 * g1 * g1 + g0 * g0 * (46 * g1 + 24 * g0 * g0)
    series = 1 + newton * (g0 / 2 + newton * (third / 6 + newton * (fourth / 24 + newton * fifth / 120)))
    moved = d + newton * np.where(reach < 0.5, series, 1)
    square = reach * reach
    settled = (reach < 0.02) & (np.abs(newton) < 0.05) & (square * square * reach * np.abs(newton) < 2e-12)
    settled |= np.abs(newton) < 1e-13 * np.abs(d)
    d[:] = np.where(settled | ((moved > low) & (moved < high)), moved, (low + high) / 2)
    return d, ~settled & (high - low > 1e-15 * np.abs(d))


def _bends(a: Array, b: Array, d: Array, slope: Array) -> tuple[Array, Array, Array, Array]:
    """g = -(log slope)' and its first three derivatives, where `slope` is that of the log tail."""
    odds = a / b * np.exp(np.minimum(d, 400))
    y = 1 / (1 + odds)
    x = odds * y
    curve = (a + b) * x * y
    g0 = b * x - a * y + slope
    slope1 = -slope * g0
    g1 = curve + slope1
    slope2 = -slope1 * g0 - slope * g1
    g2 = curve * (y - x) + slope2
    return g0, g1, g2, curve * (1 - 6 * x * y) - slope2 * g0 - 2 * slope1 * g1 - slope * g2
