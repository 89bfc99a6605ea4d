"""Pieces of log densities that keep their precision when counts are huge (Loader 2000, on binomial probabilities)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.families.arrays import Array, floats

LOG_TAU = float(np.log(2 * np.pi))
_STIRLING_FROM = 15


def gamma_excess(x: ArrayLike) -> Array:
    """log Gamma(x) - x log x + x: what is left once the terms that grow with x are set aside."""
    x = np.atleast_1d(floats(x))
    inverse = 1 / np.maximum(x, _STIRLING_FROM)
    square = inverse * inverse
    series = 1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))
    excess: Array = (LOG_TAU + np.log(inverse)) / 2 + series * inverse
    small = x < _STIRLING_FROM
    if len(few := x[small]):
        excess[small] = special.gammaln(few) - special.xlogy(few, few) + few
    return excess


@np.errstate(all="ignore")
def deviance(count: ArrayLike, expected: ArrayLike) -> Array:
    """count log(count / expected) + expected - count, which is 0 where they agree and positive elsewhere."""
    count, expected = floats(count), floats(expected)
    gap = count - expected
    log_ratio = np.where(np.abs(gap) < expected / 2, np.log1p(gap / expected), np.log(count / expected))
    return np.where(count == 0, expected, count * log_ratio - gap)


def log_gamma_draws(shape: Array, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
    """Logs of standard Gamma draws. With a small shape the draws underflow, so use G(a) = G(a + 1) U^(1/a)."""
    if shape.min(initial=1) >= 1:
        return np.log(rng.standard_gamma(shape, size))
    return np.log(rng.standard_gamma(np.nan_to_num(shape) + 1, size)) - rng.standard_exponential(size) / shape


def normal_nodes(step: float = 0.25, reach: float = 7.5) -> tuple[Array, Array]:
    """A column of points, and their weights, for the expectation of a smooth function of a standard normal."""
    points = np.arange(-reach, reach + step / 2, step)[:, None]
    weights = np.exp(-points * points / 2)
    return points, weights / weights.sum()


def ordered_sum(terms: Array) -> Array:
    """The sum over the first axis. `np.sum` pairs terms differently for one key than for many."""
    total: Array = terms[0].copy()
    for term in terms[1:]:
        total += term
    return total
