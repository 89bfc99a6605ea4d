"""Density and tails of d = log((A / a) / (B / b)), for standard Gamma variables A and B with shapes a <= b.

This is the log of an F variable. A Beta's logit, a Gamma's log and a Student t's log square are all shifts of it.
Arguments are flat arrays of one length. Each element takes the method that suits it, whatever the others take.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from posterity.families.arrays import Array, Mask, floats
from posterity.families.special import LOG_TAU, gamma_excess

_TERMS = 9


def log_peak(a: Array, b: Array) -> Array:
    """The log density at the mode, d = 0."""
    return gamma_excess(a + b) - gamma_excess(a) - gamma_excess(b)


def log_drop(a: Array, b: Array, d: Array) -> Array:
    """How far the log density at d lies below that."""
    capped = np.minimum(d, 700)
    drop: Array = (a + b) * (np.log1p(a / (a + b) * np.expm1(capped)) + (d - capped)) - a * d
    return np.where(np.isinf(d), np.inf, np.maximum(drop, 0))


def tails(a: Array, b: Array, d: Array) -> Array:
    """Two rows: the probabilities below and above d."""
    odds = a / b * np.exp(d)
    methods: list[tuple[Mask, Callable[[Array, Array, Array], Array]]] = [
        ((a > 600) & (np.abs(d) < 0.2), _near_normal),
        ((odds * (1 + a + b) < 1e-17) | (odds > 1e17 * (1 + a + b)), _far_out),
        ((b > 300 * (a + 1)) & (odds < 1 / 300), _near_gamma),
        (odds >= 0, _incomplete_beta),
    ]
    result, left = np.full((2, len(d)), np.nan), np.ones(len(d), dtype=np.bool_)
    for suits, method in methods:
        if len(rows := np.flatnonzero(suits & left)):
            result[:, rows] = method(a[rows], b[rows], d[rows])
            left[rows] = False
    return result


def _both(tail: Array, is_lower: Mask) -> Array:
    return np.where(is_lower, [tail, 1 - tail], [1 - tail, tail])


def _incomplete_beta(a: Array, b: Array, d: Array) -> Array:
    """SciPy's, on whichever side of the bulk d lies. It rounds 1 - x, so it cannot serve where the bulk is tiny."""
    odds = a / b * np.exp(d)
    lower = odds * (b + 1) < a + 1
    x = np.where(lower, odds, 1) / (1 + odds)
    return _both(floats(special.betainc(np.where(lower, a, b), np.where(lower, b, a), x)), lower)


def _far_out(a: Array, b: Array, d: Array) -> Array:
    """The density is exponential here, and x itself may underflow."""
    lower = a * np.exp(d) < b
    return _both(np.exp(log_peak(a, b) - log_drop(a, b, d) - np.log(np.where(lower, a, b))), lower)


def _near_gamma(a: Array, b: Array, d: Array) -> Array:
    """For b far above a, -log(1 - x) is nearly Gamma (Wise 1950). The error is of the order of (a / b)^4."""
    size = b + (a - 1) / 2
    y = size * np.log1p(a / b * np.exp(d))
    y *= 1 - (a - 1) / size * (a + 1 + y) / size / 24
    lower, tail = y < a + 1, np.empty_like(y)
    tail[lower] = special.gammainc(a[lower], y[lower])
    tail[~lower] = special.gammaincc(a[~lower], y[~lower])
    return _both(tail, lower)


def _near_normal(a: Array, b: Array, d: Array) -> Array:
    """Temme's uniform expansion: in eta = w / sqrt(m), the density is a normal one in w times a series in eta."""
    m, skew = a / (1 + a / b), (b - a) / (b + a)
    w = np.copysign(np.sqrt(2 * log_drop(a, b, d)), d)
    terms = np.polynomial.polynomial.polyval(skew, _SERIES.T)
    eta, total = w / np.sqrt(m), np.zeros_like(d)
    for k in range(_TERMS, 0, -1):
        if k + 2 <= _TERMS:
            terms[k] += (k + 1) * terms[k + 2] / m
        total = total * eta + terms[k]
    correction = np.exp(-(w * w + LOG_TAU) / 2) * total / (np.sqrt(m) * (1 + terms[2] / m))
    return _both(np.maximum(special.ndtr(-np.abs(w)) + np.where(w < 0, -correction, correction), 0), w < 0)


def _temme_series() -> Array:
    """Row k is the coefficient of eta^k in dd/deta, as a polynomial in the skew s.

    dd/deta = eta / xi, where (xi^2)' / 2 = eta (1 + s xi - (1 - s^2) xi^2 / 4). Matching powers gives xi.
    """

    def times(left: Array, right: Array) -> Array:
        return np.convolve(left, right)[: _TERMS + 1]

    xi, square, series = np.zeros((3, _TERMS + 3, _TERMS + 1))
    xi[1, 0] = square[2, 0] = series[0, 0] = 1
    for k in range(1, _TERMS + 1):
        square[k + 2] = (times(xi[k], np.array([0, 1])) - times(square[k], np.array([1, 0, -1]) / 4)) * 2 / (k + 2)
        xi[k + 1] = (square[k + 2] - sum(times(xi[i], xi[k + 2 - i]) for i in range(2, k + 1))) / 2
        series[k] = -sum(times(xi[i + 1], series[k - i]) for i in range(1, k + 1))
    return np.array(series[: _TERMS + 1])


_SERIES = _temme_series()
