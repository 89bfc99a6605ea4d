"""The Dirichlet distribution of the shares of several categories."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.errors import ConfigError
from posterity.families.arrays import Array, Mask, floats, ratio
from posterity.families.belief import Belief
from posterity.families.conjugates.evidence import prior_cost
from posterity.families.distributions.beta import Beta
from posterity.families.distributions.counts import BetaBinomial
from posterity.families.special import deviance, gamma_excess, log_gamma_draws, ordered_sum
from posterity.families.summary import Counts


@dataclass(frozen=True, eq=False)
class DirichletBelief(Belief):
    alpha: Array
    """A column for each category."""

    def update(self, seen: Counts) -> Self:
        return replace(self, alpha=self.alpha + seen.counts)

    def proper(self) -> Mask:
        return np.asarray((self.alpha > 0).all(axis=1))

    def baseline(self, seen: Counts) -> Array:
        shares = ratio(seen.counts, seen.n[:, None], 0.0)
        logs = np.where(shares > 0.5, special.log1p(-ratio(_others(seen.counts), seen.n[:, None], 0.0)), 0.0)
        return _across(np.where(shares > 0.5, seen.counts * logs, special.xlogy(seen.counts, shares)))

    def relative_likelihood(self, seen: Counts, value: ArrayLike) -> Array:
        """`value` has a share for each category."""
        shares = np.atleast_2d(floats(value))
        if shares.shape[1] != self.alpha.shape[1] or not np.allclose(shares.sum(axis=1), 1) or (shares < 0).any():
            raise ConfigError(f"A point null needs {self.alpha.shape[1]} shares that add up to 1, not {value!s}.")
        return -_across(deviance(seen.counts, seen.n[:, None] * shares))

    def relative_evidence(self, seen: Counts) -> Array:
        strength = _across(self.alpha)
        shares = (self.alpha + seen.counts) / (strength + seen.n)[:, None]
        costs = prior_cost(self.alpha, strength[:, None] * shares, seen.counts)
        misfit = deviance(seen.counts, seen.n[:, None] * shares)
        return _across(costs - misfit) - (gamma_excess(strength + seen.n) - gamma_excess(strength))

    def marginal(self) -> Beta:
        return Beta(self.alpha.ravel(), _others(self.alpha).ravel())

    def predictive(self, count: float = 1) -> BetaBinomial:
        share = self.marginal()
        return BetaBinomial(floats(count), share.alpha, share.beta)

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        return {"shares": special.softmax(log_gamma_draws(self.alpha, rng, self.alpha.shape), axis=1)}

    def weights(self, seen: Counts) -> tuple[Array, Array]:
        """Of each category, or of all the others if those are rarer."""
        rarer = self.alpha + seen.counts <= _others(self.alpha + seen.counts)
        prior, observed = (np.where(rarer, counts, _others(counts)).ravel() for counts in (self.alpha, seen.counts))
        return prior, observed

    def columns(self) -> dict[str, Array]:
        return {"alpha": self.alpha.ravel()}

    def to_scipy(self) -> Any:
        """For one key, the joint distribution."""
        from scipy import stats

        return stats.dirichlet(self.alpha[0]) if len(self) == 1 else super().to_scipy()


def _across(values: Array) -> Array:
    return ordered_sum(values.T)


def _others(values: Array) -> Array:
    """The sum of the other columns, without taking a large one from the total."""
    before, after = np.zeros((2, *values.shape))
    before[:, 1:] = np.cumsum(values[:, :-1], axis=1)
    after[:, :-1] = np.cumsum(values[:, :0:-1], axis=1)[:, ::-1]
    return floats(before + after)
