"""The two terms from which the evidence of every Gamma-like prior is built, each free of cancellation.

The evidence is the likelihood at the posterior's mean, times what the prior pays for having put it there.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.families.arrays import Array, floats, ratio
from posterity.families.special import deviance, gamma_excess


def rate_baseline(events: Array, exposure: Array) -> Array:
    """The highest value of events log(rate) - exposure rate; 0 without exposure, where there is none."""
    return np.where(exposure > 0, special.xlogy(events, ratio(events, exposure)) - events, 0.0)


def rate_likelihood(events: Array, exposure: Array, rate: ArrayLike) -> Array:
    """That at a given rate, less the baseline."""
    return np.where(exposure > 0, -deviance(events, exposure * floats(rate)), special.xlogy(events, floats(rate)))


def prior_cost(shape: Array, expected: Array, events: Array) -> Array:
    """For a Gamma prior that then sees `events`, where `expected` is its rate parameter times the posterior mean."""
    shape = np.where(shape > 0, shape, np.nan)
    return gamma_excess(shape + events) - gamma_excess(shape) - deviance(shape, expected)
