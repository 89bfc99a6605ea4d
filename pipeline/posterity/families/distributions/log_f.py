"""The log of a ratio of Gamma variables, on which the Beta, Gamma and Student t all rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.families.arrays import Array, floats, in_chunks
from posterity.families.distributions import f_quantile, f_tails
from posterity.families.distributions.base import Distribution
from posterity.families.special import log_gamma_draws, normal_nodes

CERTAIN = 1e120
"""A shape so large that A / a is 1."""


@dataclass(frozen=True, eq=False)
class LogF(Distribution):
    """mode + log(A / a) - log(B / b), for standard Gamma variables A and B with shapes a and b."""

    a: Array
    b: Array
    mode: Array

    positive = ("a", "b")

    def mean(self) -> Array:
        return floats(self.mode + special.digamma(self.a) - np.log(self.a) - (special.digamma(self.b) - np.log(self.b)))

    def sd(self) -> Array:
        return floats(np.sqrt(special.zeta(2, self.a) + special.zeta(2, self.b)))

    @np.errstate(all="ignore")
    def log_pdf(self, x: ArrayLike) -> Array:
        small, large, sign = self._ordered()
        return f_tails.log_peak(small, large) - f_tails.log_drop(small, large, sign * (floats(x) - self.mode))

    def cdf(self, x: ArrayLike) -> Array:
        return self.tails(x)[0]

    def sf(self, x: ArrayLike) -> Array:
        return self.tails(x)[1]

    def tails(self, x: ArrayLike) -> tuple[Array, Array]:
        """`cdf` and `sf` together."""
        small, large, sign = self._ordered()
        lower, upper = in_chunks(f_tails.tails, small, large, sign * (floats(x) - self.mode))
        return np.where(sign > 0, lower, upper), np.where(sign > 0, upper, lower)

    def quantile(self, p: ArrayLike) -> Array:
        return self.split(floats(p), 1 - floats(p))

    def split(self, below: Array, above: Array) -> Array:
        """The point with these probabilities on either side, for when one is too small to take from 1."""
        small, large, sign = self._ordered()
        sides = np.where(sign > 0, below, above), np.where(sign > 0, above, below)
        return self.mode + sign * in_chunks(f_quantile.quantile, small, large, *sides)

    def nodes(self, step: float) -> tuple[Array, Array]:
        """Rows of points, at even steps of the normal score, and their weights: for expectations."""
        scores, weights = normal_nodes(step)
        rows, places = LogF(self.a, self.b, floats(0)).distinct_keys()
        shapes = LogF(self.a[rows], self.b[rows], floats(0))
        return self.mode + shapes.split(special.ndtr(scores), special.ndtr(-scores))[:, places], weights

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        top, bottom = (log_gamma_draws(shape, rng, self._draws(size)) - np.log(shape) for shape in (self.a, self.b))
        return floats(self.mode + top - bottom)

    def _ordered(self) -> tuple[Array, Array, Array]:
        return np.minimum(self.a, self.b), np.maximum(self.a, self.b), np.where(self.a <= self.b, 1.0, -1.0)
