"""Distributions of a positive number: a rate of events, a variance, a total wait."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from posterity.families.arrays import Array, floats, ratio
from posterity.families.distributions.log_f import CERTAIN, LogF
from posterity.families.distributions.transformed import Transformed
from posterity.families.special import log_gamma_draws


@dataclass(frozen=True, eq=False)
class Gamma(Transformed):
    shape: Array
    rate: Array

    positive = ("shape", "rate")

    def mean(self) -> Array:
        return self.shape / self.rate

    def sd(self) -> Array:
        return np.sqrt(self.shape) / self.rate

    def unbounded(self) -> LogF:
        return LogF(self.shape, floats(CERTAIN), np.log(self.mean()))

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        return np.exp(log_gamma_draws(self.shape, rng, self._draws(size)) - np.log(self.rate))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.gamma(self.shape.squeeze(), scale=1 / self.rate.squeeze())


@dataclass(frozen=True, eq=False)
class InverseGamma(Transformed):
    shape: Array
    scale: Array

    positive = ("shape", "scale")

    def mean(self) -> Array:
        return ratio(self.scale, self.shape - 1)

    def sd(self) -> Array:
        return self.mean() * np.sqrt(ratio(1, self.shape - 2))

    def unbounded(self) -> LogF:
        return LogF(floats(CERTAIN), self.shape, np.log(self.scale / self.shape))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.invgamma(self.shape.squeeze(), scale=self.scale.squeeze())


@dataclass(frozen=True, eq=False)
class BetaPrime(Transformed):
    """scale * A / B, for standard Gamma variables A and B with shapes a and b."""

    a: Array
    b: Array
    scale: Array

    positive = ("a", "b", "scale")

    def mean(self) -> Array:
        return ratio(self.scale * self.a, self.b - 1)

    def sd(self) -> Array:
        return self.mean() * np.sqrt(ratio(self.a + self.b - 1, self.a * (self.b - 2)))

    def unbounded(self) -> LogF:
        return LogF(self.a, self.b, np.log(self.scale * self.a / self.b))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.betaprime(self.a.squeeze(), self.b.squeeze(), scale=self.scale.squeeze())
