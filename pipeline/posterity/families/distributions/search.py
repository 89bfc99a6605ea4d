"""Quantiles of any distribution, from its CDF. Each element stops on its own, so none affects another."""

import numpy as np
from numpy.typing import ArrayLike

from posterity.families.arrays import Array, floats
from posterity.families.distributions.base import Distribution

_MOST_STEPS = 400


@np.errstate(all="ignore")
def continuous_quantile(distribution: Distribution, p: ArrayLike, guess: Array, stride: Array) -> Array:
    """Newton's method inside a bracket. Until there is one, steps are at most a `stride` that doubles."""
    shape, keys, (wanted, x, step) = _flat(distribution, p, guess, stride)
    low, high, last = np.full_like(x, -np.inf), np.full_like(x, np.inf), np.full_like(x, np.inf)
    close = 1e-13 * step
    rows = np.flatnonzero(np.isfinite(x) & (wanted > 0) & (wanted < 1))
    for _ in range(_MOST_STEPS):
        if not len(rows):
            break
        here, part = x[rows], distribution[keys[rows]]
        miss = wanted[rows] - part.cdf(here)
        low[rows], high[rows] = np.where(miss > 0, here, low[rows]), np.where(miss > 0, high[rows], here)
        newton = np.where(miss == 0, 0, miss * np.exp(-part.log_pdf(here)))
        settled = ~(np.abs(newton) > close[rows] + 1e-14 * np.abs(here)) | (np.abs(miss) < 4e-16 * wanted[rows])
        middle = (low[rows] + high[rows]) / 2
        trusted = (np.abs(newton) < last[rows] / 2) & (np.abs(newton) < high[rows] - low[rows])
        move = np.where(trusted, newton, middle - here)
        move = np.where(np.isinf(middle), np.clip(newton, -step[rows], step[rows]), move)
        x[rows] = here + np.where(settled, np.where(np.abs(newton) > step[rows], 0, newton), move)
        last[rows], step[rows] = np.abs(move), step[rows] * 2
        rows = rows[~settled & (x[rows] != here)]
    return np.where((wanted == 0) | (wanted == 1), (wanted - 0.5) * np.inf + 0 * step, x).reshape(shape)


@np.errstate(all="ignore")
def discrete_quantile(distribution: Distribution, p: ArrayLike, guess: Array) -> Array:
    """The least count whose CDF reaches p: steps that double from the guess, then halve."""
    shape, keys, (wanted, x) = _flat(distribution, p, np.maximum(np.round(guess), 0))
    low, high, step = np.full_like(x, -np.inf), np.full_like(x, np.inf), 1.0
    rows = np.flatnonzero(np.isfinite(x) & (wanted > 0) & (wanted < 1))
    result = x.copy()
    while len(rows):
        reached = distribution[keys[rows]].cdf(x[rows]) >= wanted[rows] * (1 - 1e-12)
        low[rows], high[rows] = np.where(reached, low[rows], x[rows]), np.where(reached, x[rows], high[rows])
        middle = np.floor((low[rows] + high[rows]) / 2)
        x[rows] = np.where(np.isfinite(middle), middle, x[rows] + np.where(reached, -step, step))
        result[rows], step = high[rows], step * 2
        rows = rows[np.isfinite(x[rows]) & (x[rows] != low[rows]) & (x[rows] != high[rows])]
    return result.reshape(shape)


def _flat(distribution: Distribution, *arguments: ArrayLike) -> tuple[tuple[int, ...], np.ndarray, list[Array]]:
    keys, *spread = np.broadcast_arrays(np.arange(len(distribution)), *(floats(each) for each in arguments))
    return keys.shape, keys.flatten(), [each.flatten() for each in spread]
