"""The conjugate prior of any exponential family of one parameter (Diaconis and Ylvisaker 1979)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.errors import ConfigError
from posterity.families.arrays import SHARED, Array, Mask, floats
from posterity.families.belief import Belief
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.unimodal import PositiveUnimodal, Unimodal
from posterity.families.summary import Totals


@dataclass(frozen=True, eq=False)
class NaturalBelief(Belief):
    """The density of eta is proportional to exp(chi eta - nu A(eta)). Evidence leaves out h(x)."""

    chi: Array
    nu: Array
    log_normalizer: Callable[[Array], Array] = field(metadata=SHARED)
    positive: bool = field(metadata=SHARED)

    def update(self, seen: Totals) -> Self:
        return replace(self, chi=self.chi + seen.sums, nu=self.nu + seen.n)

    def proper(self) -> Mask:
        return np.isfinite(self.marginal().log_mass)

    def baseline(self, seen: Totals) -> Array:
        return np.zeros(len(seen))

    def relative_evidence(self, seen: Totals) -> Array:
        return self.update(seen).marginal().log_mass - self.marginal().log_mass

    def relative_likelihood(self, seen: Totals, value: ArrayLike) -> Array:
        eta = np.atleast_1d(floats(value))
        if self.positive and not (eta > 0).all():
            raise ConfigError(f"A point null for this family must be above 0, not {value!s}.")
        return seen.sums * eta - seen.n * self.log_normalizer(eta)

    def marginal(self) -> Unimodal:
        if self.positive:
            return PositiveUnimodal.of(self._kernel, self.chi, self.nu, reach=200)
        return Unimodal.of(self._kernel, self.chi, self.nu, reach=1e15)

    def predictive(self, count: float = 1) -> Distribution:
        """Of the total of T, whose mean and variance given eta are those of one observation, A' and A''."""
        eta = self.marginal()
        mean = eta.expect(lambda at: self._slopes(at)[0])
        between = eta.expect(lambda at: (self._slopes(at)[0] - mean) ** 2)
        within = eta.expect(lambda at: self._slopes(at)[1])
        return TwoMoments(count * mean, np.sqrt(count * (within + count * between)))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        return {"eta": self.marginal().draw(rng)}

    def weights(self, seen: Totals) -> tuple[Array, Array]:
        return self.nu, seen.n

    def _kernel(self, chi: Array, nu: Array, z: Array) -> Array:
        """The log density of eta or, if it is positive, of its logarithm."""
        eta = np.exp(z) if self.positive else z
        return chi * eta - nu * self.log_normalizer(eta) + (z if self.positive else 0)

    def _slopes(self, eta: Array) -> tuple[Array, Array]:
        step = 1e-4 * (eta if self.positive else np.maximum(np.abs(eta), 1))
        before, here, after = (self.log_normalizer(eta + side * step) for side in (-1, 0, 1))
        return (after - before) / (2 * step), (after - 2 * here + before) / step**2


@dataclass(frozen=True, eq=False)
class TwoMoments(Distribution):
    """A mean and a standard deviation. The rest would take h(x), which a family does not give, and is NaN."""

    centre: Array
    spread: Array

    def mean(self) -> Array:
        return self.centre

    def sd(self) -> Array:
        return self.spread

    def cdf(self, x: ArrayLike) -> Array:
        return self.centre * floats(x) * np.nan

    sf = log_pdf = cdf

    def quantile(self, p: ArrayLike) -> Array:
        return self.cdf(p)

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        return np.full(self._draws(size), np.nan)
