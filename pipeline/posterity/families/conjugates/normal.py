"""The distribution of a normal mean, with the variance known or unknown."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.families.arrays import SHARED, Array, Mask, floats, per_row, ratio
from posterity.families.belief import Belief
from posterity.families.conjugates.evidence import prior_cost, rate_baseline, rate_likelihood
from posterity.families.distributions.gamma import InverseGamma
from posterity.families.distributions.normal import Normal, StudentT
from posterity.families.special import LOG_TAU
from posterity.families.summary import Moments


def blend(mu: Array, weight: Array, mean: Array, observed: Array) -> Array:
    """The weighted mean of two, taken from the heavier, so that a weight of 0 leaves the other exactly."""
    share = per_row(ratio(np.minimum(weight, observed), weight + observed, 0.0), mean)
    return np.where(per_row(weight - observed, mean) >= 0, mu + share * (mean - mu), mean + share * (mu - mean))


def known(mu: Array, weight: Array) -> Array:
    """A flat prior has no centre."""
    return np.where(per_row(weight, mu) > 0, mu, np.nan)


@dataclass(frozen=True, eq=False)
class NormalBelief(Belief):
    mu: Array
    precision: Array
    sigma: float = field(metadata=SHARED)
    """Of one observation."""

    def update(self, seen: Moments) -> Self:
        observed = seen.n / self.sigma**2
        mu = blend(self.mu, self.precision, seen.mean, observed)
        return replace(self, mu=mu, precision=self.precision + observed)

    def proper(self) -> Mask:
        return self.precision > 0

    def baseline(self, seen: Moments) -> Array:
        return floats(-(seen.n * (LOG_TAU + 2 * np.log(self.sigma)) + seen.scatter / self.sigma**2) / 2)

    def relative_evidence(self, seen: Moments) -> Array:
        gain = ratio(seen.n / self.sigma**2, self.precision)
        return self.relative_likelihood(seen, self.mu) / (1 + gain) - np.log1p(gain) / 2

    def relative_likelihood(self, seen: Moments, value: ArrayLike) -> Array:
        return -seen.n * ((seen.mean - floats(value)) / self.sigma) ** 2 / 2

    def marginal(self) -> Normal:
        return Normal(known(self.mu, self.precision), np.sqrt(ratio(1, self.precision)))

    def predictive(self, count: float = 1) -> Normal:
        mean = self.marginal()
        return Normal(count * mean.loc, np.hypot(count * mean.scale, self.sigma * count**0.5))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        return {"mean": self.marginal().draw(rng)}

    def weights(self, seen: Moments) -> tuple[Array, Array]:
        return self.precision, seen.n / self.sigma**2

    def columns(self) -> dict[str, Array]:
        return self.arrays() | {"mu": known(self.mu, self.precision)}


@dataclass(frozen=True, eq=False)
class NormalInverseGammaBelief(Belief):
    """The variance is InverseGamma(shape, scale), and given it the mean is Normal(mu, variance / kappa)."""

    mu: Array
    kappa: Array
    shape: Array
    scale: Array

    def update(self, seen: Moments) -> Self:
        kappa = self.kappa + seen.n
        disagreement = ratio(self.kappa * seen.n, kappa, 0.0) * (seen.mean - self.mu) ** 2
        return replace(
            self,
            mu=blend(self.mu, self.kappa, seen.mean, seen.n),
            kappa=kappa,
            shape=self.shape + seen.n / 2,
            scale=self.scale + (seen.scatter + disagreement) / 2,
        )

    def proper(self) -> Mask:
        return (self.kappa > 0) & (self.shape > 0) & (self.scale > 0)

    def baseline(self, seen: Moments) -> Array:
        return rate_baseline(seen.n / 2, seen.scatter / 2) - seen.n / 2 * LOG_TAU

    def relative_evidence(self, seen: Moments) -> Array:
        gain = ratio(seen.n, self.kappa)
        return self._over_variance(seen, seen.n / (1 + gain) * (seen.mean - self.mu) ** 2) - np.log1p(gain) / 2

    def relative_likelihood(self, seen: Moments, value: ArrayLike) -> Array:
        scale = self.scale + self.kappa * (floats(value) - self.mu) ** 2 / 2
        given = replace(self, shape=self.shape + 0.5, scale=scale)
        return given._over_variance(seen, seen.n * (seen.mean - floats(value)) ** 2)

    def marginal(self) -> StudentT:
        scale = np.sqrt(ratio(self.scale, self.shape * self.kappa))
        return StudentT(2 * self.shape, known(self.mu, self.kappa), scale)

    def variance(self) -> InverseGamma:
        return InverseGamma(self.shape, self.scale)

    def predictive(self, count: float = 1) -> StudentT:
        mean = self.marginal()
        return StudentT(mean.df, count * mean.loc, mean.scale * np.sqrt(count * (count + self.kappa)))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        variance = self.variance().draw(rng)
        mean = self.mu + np.sqrt(ratio(variance, self.kappa)) * rng.standard_normal(len(self))
        return {"mean": mean, "variance": variance}

    def weights(self, seen: Moments) -> tuple[Array, Array]:
        return self.kappa, seen.n

    def columns(self) -> dict[str, Array]:
        return self.arrays() | {"mu": known(self.mu, self.kappa)}

    def _over_variance(self, seen: Moments, misfit: Array) -> Array:
        """Integrates out the precision, a Gamma rate, where `misfit` is what the mean adds to the scatter."""
        events = seen.n / 2
        precision = ratio(self.shape + events, self.scale + (seen.scatter + misfit) / 2)
        precision = np.where((self.shape > 0) & (self.scale > 0), precision, np.nan)
        fit = rate_likelihood(events, seen.scatter / 2, precision) - precision * misfit / 2
        return fit + prior_cost(self.shape, self.scale * precision, events)
