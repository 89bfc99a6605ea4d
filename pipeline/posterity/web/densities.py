"""Points at which to draw a prior and a posterior."""

import numpy as np

from posterity.families import Distribution
from posterity.families.arrays import Array
from posterity.inference.beliefs import Beliefs
from posterity.web.messages import MOST_DENSITIES, Density

_EVEN_POINTS = 140
_WIDEST_PRIOR = 4
"""A prior is brought into view if that widens the picture at most this many times."""


def densities_of(found: Beliefs, level: float) -> list[Density]:
    """For the first rows of the report of `found`, but for those whose posterior is improper."""
    priors, posteriors = found.prior.marginal(), found.posterior.marginal()
    densities = []
    for row in range(min(len(posteriors), MOST_DENSITIES)):
        prior, posterior = priors[row], posteriors[row]
        x = _points(prior, posterior, level)
        if len(x) > 1:
            heights = (np.exp(each.log_pdf(x[:, None])).ravel().tolist() for each in (prior, posterior))
            densities.append(Density(row, x.tolist(), *heights))
    return densities


def _points(prior: Distribution, posterior: Distribution, level: float) -> Array:
    """Even steps, with more where the mass is, and the interval's ends. Heavy tails are cut short."""
    least, low, high, most = _quantiles(posterior, [1e-4, 0.01, 0.99, 1 - 1e-4])
    start, end = max(least, low - (high - low) / 3), min(most, high + (high - low) / 3)
    prior_low, prior_high = _quantiles(prior, [0.02, 0.95])
    if max(prior_high, end) - min(prior_low, start) <= _WIDEST_PRIOR * (end - start):
        start, end = min(prior_low, start), max(prior_high, end)
    levels = [(1 - level) / 2, (1 + level) / 2, *np.linspace(0.02, 0.98, 25)]
    points: Array = np.unique([*np.linspace(start, end, _EVEN_POINTS), *_quantiles(posterior, levels)])
    return points[np.isfinite(points)]


def _quantiles(distribution: Distribution, levels: list[float]) -> list[float]:
    return [float(value) for value in distribution.quantile(np.array(levels)[:, None]).ravel()]
