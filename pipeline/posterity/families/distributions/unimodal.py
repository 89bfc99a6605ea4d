"""A distribution known only by a log density with one peak, worked out by quadrature."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.families.arrays import SHARED, Array, Mask, floats
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.search import continuous_quantile
from posterity.families.distributions.transformed import Transformed

Kernel = Callable[[Array, Array, Array], Array]
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_DEPTH = 40
"""How far the log density falls from its peak before the rest is left out."""


@dataclass(frozen=True, eq=False)
class Unimodal(Distribution):
    """The density is exp(kernel(chi, nu, z) - log_mass), and negligible outside `low` to `high`."""

    chi: Array
    nu: Array
    low: Array
    mode: Array
    high: Array
    log_mass: Array
    kernel: Kernel = field(metadata=SHARED)

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, kernel: Kernel, chi: Array, nu: Array, reach: float) -> Self:
        """Looks within `reach` of 0. A density that has not died out by then is taken as improper."""

        def height(u: Array) -> Array:
            return np.nan_to_num(kernel(chi, nu, np.sinh(u)), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)

        edge = np.full(len(chi), np.arcsinh(reach))
        top = _peak(height, -edge, edge)
        floor = height(top) - _DEPTH
        ends = [_crossing(height, floor, top, end) for end in (-edge, edge)]
        proper = (height(-edge) < floor) & (height(edge) < floor)
        low, mode, high = (np.where(proper, np.sinh(u), np.nan) for u in (ends[0], top, ends[1]))
        scaled = Unimodal(chi, nu, low, mode, high, kernel(chi, nu, mode), kernel)
        return cls(chi, nu, low, mode, high, scaled.log_mass + np.log(scaled._integral(np.ones_like)), kernel)

    def expect(self, function: Callable[[Array], Array]) -> Array:
        return self._integral(function) / self._integral(np.ones_like)

    def mean(self) -> Array:
        return self.expect(lambda z: z)

    def sd(self) -> Array:
        mean = self.mean()
        return np.sqrt(self.expect(lambda z: (z - mean) ** 2))

    @np.errstate(all="ignore")
    def log_pdf(self, x: ArrayLike) -> Array:
        return self.kernel(self.chi, self.nu, floats(x)) - self.log_mass

    def cdf(self, x: ArrayLike) -> Array:
        left, tail = self._tail(x)
        return np.where(left, tail, 1 - tail)

    def sf(self, x: ArrayLike) -> Array:
        left, tail = self._tail(x)
        return np.where(left, 1 - tail, tail)

    def quantile(self, p: ArrayLike) -> Array:
        return continuous_quantile(self, p, self.mode, (self.high - self.low) / 16)

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        return self.quantile(rng.random(self._draws(size)))

    def _tail(self, x: ArrayLike) -> tuple[Mask, Array]:
        inside = np.clip(floats(x), self.low, self.high)
        left = inside < self.mode
        return left, self._between(inside, np.where(left, self.low, self.high), np.ones_like)

    def _integral(self, function: Callable[[Array], Array]) -> Array:
        return self._between(self.mode, self.low, function) + self._between(self.mode, self.high, function)

    def _between(self, start: Array, end: Array, function: Callable[[Array], Array]) -> Array:
        half, total = (end - start) / 2, np.zeros_like(start)
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            z = start + half * (1 + node)
            total += weight * np.exp(self.log_pdf(z)) * function(z)
        return floats(total * np.abs(half))


@dataclass(frozen=True, eq=False)
class PositiveUnimodal(Transformed, Unimodal):
    """The exponential of that."""

    def unbounded(self) -> Unimodal:
        return Unimodal(kernel=self.kernel, **self.arrays())

    def expect(self, function: Callable[[Array], Array]) -> Array:
        return self.unbounded().expect(lambda z: function(np.exp(z)))


def _peak(height: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """By ternary search. A tie, as between two points that overflow, drops the one further from 0."""
    for _ in range(80):
        left, right = low + 0.45 * (high - low), low + 0.55 * (high - low)
        at_left, at_right = height(left), height(right)
        rising = np.where(at_left == at_right, left + right < 0, at_left < at_right)
        low, high = np.where(rising, left, low), np.where(rising, high, right)
    return (low + high) / 2


def _crossing(height: Callable[[Array], Array], floor: Array, inner: Array, outer: Array) -> Array:
    for _ in range(45):
        middle = (inner + outer) / 2
        above = height(middle) > floor
        inner, outer = np.where(above, middle, inner), np.where(above, outer, middle)
    return outer
