"""The Beta distribution of a rate of success: a Dirichlet of two categories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.errors import ConfigError
from posterity.families.arrays import Array, Mask, floats
from posterity.families.belief import Belief
from posterity.families.conjugates.dirichlet import DirichletBelief
from posterity.families.distributions.beta import Beta
from posterity.families.distributions.counts import BetaBinomial
from posterity.families.summary import Trials


@dataclass(frozen=True, eq=False)
class BetaBelief(Belief):
    alpha: Array
    beta: Array

    def update(self, seen: Trials) -> Self:
        return replace(self, alpha=self.alpha + seen.successes, beta=self.beta + seen.failures)

    def proper(self) -> Mask:
        return (self.alpha > 0) & (self.beta > 0)

    def baseline(self, seen: Trials) -> Array:
        return self._dirichlet().baseline(seen.as_counts())

    def relative_evidence(self, seen: Trials) -> Array:
        return self._dirichlet().relative_evidence(seen.as_counts())

    def relative_likelihood(self, seen: Trials, value: ArrayLike) -> Array:
        rate = floats(value)
        if not ((rate >= 0) & (rate <= 1)).all():
            raise ConfigError(f"A point null for a rate must lie between 0 and 1, not {value!s}.")
        return self._dirichlet().relative_likelihood(seen.as_counts(), np.stack([rate, 1 - rate], axis=-1))

    def marginal(self) -> Beta:
        return Beta(self.alpha, self.beta)

    def predictive(self, count: float = 1) -> BetaBinomial:
        return BetaBinomial(floats(count), self.alpha, self.beta)

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        return {"rate": self.marginal().draw(rng)}

    def weights(self, seen: Trials) -> tuple[Array, Array]:
        seldom = self.alpha + seen.successes <= self.beta + seen.failures
        return np.where(seldom, self.alpha, self.beta), np.where(seldom, seen.successes, seen.failures)

    def _dirichlet(self) -> DirichletBelief:
        return DirichletBelief(np.stack([self.alpha, self.beta], axis=1))
