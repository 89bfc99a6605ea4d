"""The Gamma distribution of a rate of events."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.errors import ConfigError
from posterity.families.arrays import Array, Mask, floats, ratio
from posterity.families.belief import Belief
from posterity.families.conjugates.evidence import prior_cost, rate_baseline, rate_likelihood
from posterity.families.distributions.counts import NegativeBinomial
from posterity.families.distributions.gamma import BetaPrime, Gamma
from posterity.families.summary import Arrivals


@dataclass(frozen=True, eq=False)
class GammaBelief(Belief):
    shape: Array
    rate: Array

    def update(self, seen: Arrivals) -> Self:
        return replace(self, shape=self.shape + seen.events, rate=self.rate + seen.exposure)

    def proper(self) -> Mask:
        return (self.shape > 0) & (self.rate > 0)

    def baseline(self, seen: Arrivals) -> Array:
        return rate_baseline(seen.events, seen.exposure)

    def relative_evidence(self, seen: Arrivals) -> Array:
        mean = np.where(self.proper(), ratio(self.shape + seen.events, self.rate + seen.exposure), np.nan)
        return rate_likelihood(seen.events, seen.exposure, mean) + prior_cost(self.shape, self.rate * mean, seen.events)

    def relative_likelihood(self, seen: Arrivals, value: ArrayLike) -> Array:
        if not (floats(value) >= 0).all():
            raise ConfigError(f"A point null for a rate must be at least 0, not {value!s}.")
        return rate_likelihood(seen.events, seen.exposure, value)

    def marginal(self) -> Gamma:
        return Gamma(self.shape, self.rate)

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        return {"rate": self.marginal().draw(rng)}

    def weights(self, seen: Arrivals) -> tuple[Array, Array]:
        return self.shape, seen.events


@dataclass(frozen=True, eq=False)
class PoissonBelief(GammaBelief):
    def predictive(self, count: float = 1) -> NegativeBinomial:
        return NegativeBinomial(self.shape, ratio(self.rate, count))


@dataclass(frozen=True, eq=False)
class ExponentialBelief(GammaBelief):
    def predictive(self, count: float = 1) -> BetaPrime:
        return BetaPrime(floats(count), self.shape, self.rate)
