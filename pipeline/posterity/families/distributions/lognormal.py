"""The mean of a lognormal on its original scale, exp(mu + variance / 2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.families.arrays import Array, floats, in_chunks
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.gamma import InverseGamma
from posterity.families.distributions.normal import Normal, StudentT
from posterity.families.distributions.search import continuous_quantile
from posterity.families.distributions.transformed import Transformed
from posterity.families.special import normal_nodes, ordered_sum

_STEP = 0.375


@dataclass(frozen=True, eq=False)
class LogNormal(Transformed):
    """With the variance known."""

    loc: Array
    scale: Array

    positive = ("scale",)

    def mean(self) -> Array:
        return np.exp(self.loc + self.scale**2 / 2)

    def sd(self) -> Array:
        return self.mean() * np.sqrt(np.expm1(self.scale**2))

    def unbounded(self) -> Normal:
        return Normal(self.loc, self.scale)


@dataclass(frozen=True, eq=False)
class LogOfMean(Distribution):
    """mu + variance / 2 under a Normal-Inverse-Gamma."""

    mu: Array
    kappa: Array
    shape: Array
    scale: Array

    positive = ("kappa", "shape", "scale")

    def mean(self) -> Array:
        return self.mu + self._variance().mean() / 2

    def sd(self) -> Array:
        return np.sqrt(self._variance().mean() / self.kappa + self._variance().sd() ** 2 / 4)

    def log_pdf(self, x: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            return floats(np.log(self._integrals(x)[2]))

    def cdf(self, x: ArrayLike) -> Array:
        return floats(self._integrals(x)[0])

    def sf(self, x: ArrayLike) -> Array:
        return floats(self._integrals(x)[1])

    def quantile(self, p: ArrayLike) -> Array:
        typical = self.scale / self.shape
        spread = np.sqrt(typical / self.kappa + typical**2 / self.shape / 4)
        return continuous_quantile(self, p, StudentT(2 * self.shape, self.mu + typical / 2, spread).quantile(p), spread)

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        variance = self._variance().draw(rng, size)
        return self.mu + variance / 2 + np.sqrt(variance / self.kappa) * rng.standard_normal(self._draws(size))

    def _variance(self) -> InverseGamma:
        return InverseGamma(self.shape, self.scale)

    def _integrals(self, x: ArrayLike) -> Array:
        gap = np.clip(floats(x) - self.mu, -1e150, 1e150)
        return in_chunks(_integrals, self.kappa, self.shape, self.scale, gap, size=2048)


@dataclass(frozen=True, eq=False)
class MeanOfLognormal(Transformed):
    """The exponential of that. Its tail is so heavy that it has quantiles but no mean."""

    mu: Array
    kappa: Array
    shape: Array
    scale: Array

    def mean(self) -> Array:
        return np.full(len(self), np.nan)

    def sd(self) -> Array:
        return self.mean()

    def unbounded(self) -> LogOfMean:
        return LogOfMean(self.mu, self.kappa, self.shape, self.scale)


def _integrals(kappa: Array, shape: Array, scale: Array, gap: Array) -> Array:
    """CDF, upper tail and density of z sqrt(variance / kappa) + variance / 2, where z is standard normal.

    One of the two variables is integrated exactly: the one that leaves the smoother function of the other.
    """
    sharp = gap * kappa * (1 / shape + 0.5 / shape**2) > 2
    result = np.empty((3, len(gap)))
    for rows, method in ((sharp, _over_mean), (~sharp, _over_variance)):
        if rows.any():
            weights, *terms = method(kappa[rows], InverseGamma(shape[rows], scale[rows]), gap[rows])
            result[:, rows] = [ordered_sum(weights * term) for term in terms]
    return result


def _over_variance(kappa: Array, variance: InverseGamma, gap: Array) -> tuple[Array, ...]:
    logs, weights = variance.unbounded().nodes(_STEP)
    spread = np.exp(np.minimum(logs, 600) / 2)
    z = (gap / spread - spread / 2) * np.sqrt(kappa)
    return weights, special.ndtr(z), special.ndtr(-z), np.exp(-z * z / 2) * np.sqrt(kappa / (2 * np.pi)) / spread


def _over_mean(kappa: Array, variance: InverseGamma, gap: Array) -> tuple[Array, ...]:
    scores, weights = normal_nodes(_STEP)
    shift = scores / np.sqrt(kappa)
    root = np.sqrt(shift * shift + 2 * gap)
    spread, logs = np.where(shift > 0, 2 * gap / (root + shift), root - shift), variance.unbounded()
    at = 2 * np.log(spread)
    return weights, *logs.tails(at), np.exp(logs.log_pdf(at)) * 2 / (spread * root)
