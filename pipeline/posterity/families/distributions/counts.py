"""Predictive distributions of a count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.errors import ConfigError
from posterity.families.arrays import Array, floats, in_chunks
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.beta import Beta
from posterity.families.distributions.gamma import Gamma
from posterity.families.distributions.log_f import LogF
from posterity.families.distributions.search import discrete_quantile
from posterity.families.special import ordered_sum

_SUM_BELOW = 500


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Distribution):
    """A Poisson count whose mean is Gamma(shape, rate)."""

    shape: Array
    rate: Array

    discrete = True
    positive = ("shape", "rate")

    def mean(self) -> Array:
        return self.shape / self.rate

    def sd(self) -> Array:
        return np.sqrt(self.mean() * (1 + 1 / self.rate))

    def log_pdf(self, x: ArrayLike) -> Array:
        def log_mass(shape: Array, rate: Array, k: Array) -> Array:
            density = _logit(shape, k + 1).log_pdf(np.log(rate)) + np.log1p(rate) - np.log(shape + k)
            return np.where((k >= 0) & (k == np.floor(k)), density, shape - np.inf)

        return in_chunks(log_mass, self.shape, self.rate, x)

    def cdf(self, x: ArrayLike) -> Array:
        return floats(self._tails(x)[0])

    def sf(self, x: ArrayLike) -> Array:
        return floats(self._tails(x)[1])

    def quantile(self, p: ArrayLike) -> Array:
        alike = Gamma(self.shape / (1 + self.rate), self.rate / (1 + self.rate))
        return discrete_quantile(self, p, alike.quantile(p))

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        means = Gamma(self.shape, self.rate).draw(rng, size)
        return floats(rng.poisson(np.nan_to_num(means)) + 0 * means)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.nbinom(self.shape.squeeze(), (self.rate / (1 + self.rate)).squeeze())

    def _tails(self, x: ArrayLike) -> Array:
        def tails(shape: Array, rate: Array, k: Array) -> Array:
            both = np.stack(_logit(shape, k + 1).tails(np.log(rate)))
            return np.where((k < 0) | (k == np.inf), 0 * shape + [k > 0, k < 0], both)

        return in_chunks(tails, self.shape, self.rate, np.floor(floats(x)))


@dataclass(frozen=True, eq=False)
class BetaBinomial(Distribution):
    """The successes in `trials` whose rate is Beta(alpha, beta)."""

    trials: Array
    alpha: Array
    beta: Array

    discrete = True
    positive = ("trials", "alpha", "beta")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.trials % 1 > 0).any():
            raise ConfigError(f"The number of trials to predict must be a whole number, not {self.trials[0]:g}.")

    def mean(self) -> Array:
        return self.trials * self._rate().mean()

    def sd(self) -> Array:
        return self._rate().sd() * np.sqrt(self.trials * (self.alpha + self.beta + self.trials))

    def log_pdf(self, x: ArrayLike) -> Array:
        return in_chunks(_log_mass, self.trials, self.alpha, self.beta, x)

    def cdf(self, x: ArrayLike) -> Array:
        return in_chunks(_at_most, self.trials, self.alpha, self.beta, np.floor(floats(x)))

    def sf(self, x: ArrayLike) -> Array:
        return in_chunks(_at_most, self.trials, self.beta, self.alpha, self.trials - np.floor(floats(x)) - 1)

    def quantile(self, p: ArrayLike) -> Array:
        shrink = self.trials / (self.alpha + self.beta + self.trials)
        return discrete_quantile(self, p, self.trials * Beta(self.alpha * shrink, self.beta * shrink).quantile(p))

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        rates = self._rate().draw(rng, size)
        return floats(rng.binomial(np.nan_to_num(self.trials).astype(np.int64), np.nan_to_num(rates)) + 0 * rates)

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.betabinom(self.trials.squeeze().astype(np.int64), self.alpha.squeeze(), self.beta.squeeze())

    def _rate(self) -> Beta:
        return Beta(self.alpha, self.beta)


def _logit(alpha: Array, beta: Array) -> LogF:
    return Beta(alpha, beta).unbounded()


def _log_mass(n: Array, alpha: Array, beta: Array, k: Array) -> Array:
    """Likelihood times prior over posterior, at the posterior's mode: three densities, each of which is accurate."""
    after = _logit(alpha + k, beta + n - k)
    z = after.mode
    binomial = _logit(k + 1, n - k + 1).log_pdf(z) + np.logaddexp(0, z) + np.logaddexp(0, -z) - np.log(n + 1)
    mass = binomial + _logit(alpha, beta).log_pdf(z) - after.log_pdf(z)
    return np.where((k >= 0) & (k <= n) & (k == np.floor(k)), mass, n - np.inf)


def _at_most(n: Array, alpha: Array, beta: Array, k: Array) -> Array:
    result: Array = 0 * (n + np.sign(k)) + (k >= n)
    inside = (k >= 0) & (k < n)
    for suits, method in ((inside & (k < _SUM_BELOW), _summed), (inside & (k >= _SUM_BELOW), _integrated)):
        if suits.any():
            result[suits] = np.minimum(method(n[suits], alpha[suits], beta[suits], k[suits]), 1)
    return result


def _summed(n: Array, alpha: Array, beta: Array, k: Array) -> Array:
    """Adds the masses from 0 up. With the longest sums first, those still running are always a prefix."""
    order = np.argsort(-k)
    n, alpha, beta, k = n[order], alpha[order], beta[order], k[order]
    log_mass = _log_mass(n, alpha, beta, np.zeros_like(k))
    total = np.exp(log_mass)
    for j, end in enumerate(np.searchsorted(-k, -np.arange(k[0])).tolist()):
        left = n[:end] - j
        log_mass[:end] += np.log(left * (alpha[:end] + j) / ((j + 1) * (beta[:end] + (left - 1))))
        total[:end] += np.exp(log_mass[:end])
    return total[np.argsort(order)]


def _integrated(n: Array, alpha: Array, beta: Array, k: Array) -> Array:
    """There are at most k successes if the rate is below the (k + 1)th smallest of n uniforms, a Beta too.

    That probability is taken over the narrower of the two, across which the other's CDF is smooth.
    """
    rate, rank = _logit(alpha, beta), _logit(k + 1, n - k)
    over_rate = rate.sd() < rank.sd()
    narrow = _logit(np.where(over_rate, alpha, k + 1), np.where(over_rate, beta, n - k))
    wide = _logit(np.where(over_rate, k + 1, alpha), np.where(over_rate, n - k, beta))
    points, weights = narrow.nodes(0.625)
    below, above = wide.tails(points)
    return ordered_sum(weights * np.where(over_rate, above, below))
