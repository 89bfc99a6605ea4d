"""Distributions on part of the line, worked out on the whole of it."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from posterity.families.arrays import Array, floats
from posterity.families.distributions.base import Distribution


@dataclass(frozen=True, eq=False)
class Transformed(Distribution):
    """exp(Z), unless a subclass has another increasing function, where Z has the distribution `unbounded`."""

    @abstractmethod
    def unbounded(self) -> Distribution: ...

    @np.errstate(over="ignore")
    def bounded(self, z: ArrayLike) -> Array:
        return np.exp(floats(z))

    def cdf(self, x: ArrayLike) -> Array:
        return self.unbounded().cdf(self._link(floats(x)))

    def sf(self, x: ArrayLike) -> Array:
        return self.unbounded().sf(self._link(floats(x)))

    def quantile(self, p: ArrayLike) -> Array:
        return self.bounded(self.unbounded().quantile(p))

    @np.errstate(all="ignore")
    def log_pdf(self, x: ArrayLike) -> Array:
        """At an end of the range, it is the density at the nearest float inside."""
        inside, log_slope = self._inside(floats(x))
        density = self.unbounded().log_pdf(self._link(inside)) - log_slope
        return np.where(np.abs(inside - floats(x)) > 1e-15 * inside + 1e-300, density - np.inf, density)

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        return self.bounded(self.unbounded().draw(rng, size))

    @np.errstate(divide="ignore")
    def _link(self, x: Array) -> Array:
        return np.log(np.maximum(x, 0))

    def _inside(self, x: Array) -> tuple[Array, Array]:
        """The nearest point strictly inside the range, and log dx/dz there."""
        inside = np.clip(x, 1e-300, 1e300)
        return inside, np.log(inside)
