"""Distributions of an unknown mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.families.arrays import Array, distinct, floats, ratio
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.log_f import LogF
from posterity.families.special import LOG_TAU, gamma_excess


@dataclass(frozen=True, eq=False)
class Normal(Distribution):
    loc: Array
    scale: Array

    positive = ("scale",)

    def mean(self) -> Array:
        return self.loc

    def sd(self) -> Array:
        return self.scale

    def log_pdf(self, x: ArrayLike) -> Array:
        return -(self._score(x) ** 2 + LOG_TAU) / 2 - np.log(self.scale)

    def cdf(self, x: ArrayLike) -> Array:
        return floats(special.ndtr(self._score(x)))

    def sf(self, x: ArrayLike) -> Array:
        return floats(special.ndtr(-self._score(x)))

    def quantile(self, p: ArrayLike) -> Array:
        return floats(self.loc + self.scale * special.ndtri(floats(p)))

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        return self.loc + self.scale * rng.standard_normal(self._draws(size))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.norm(self.loc.squeeze(), self.scale.squeeze())

    def _score(self, x: ArrayLike) -> Array:
        return (floats(x) - self.loc) / self.scale


@dataclass(frozen=True, eq=False)
class StudentT(Distribution):
    df: Array
    loc: Array
    scale: Array

    positive = ("df", "scale")

    def mean(self) -> Array:
        """The centre of symmetry, which is known from the first observation on, before any spread is."""
        return self.loc

    def sd(self) -> Array:
        return self.scale * np.sqrt(ratio(self.df, self.df - 2))

    def log_pdf(self, x: ArrayLike) -> Array:
        half = self.df / 2
        peak = gamma_excess(half + 0.5) - gamma_excess(half) + (half + 0.5) * np.log1p(1 / self.df) - (1 + LOG_TAU) / 2
        return peak - (half + 0.5) * np.log1p(self._score(x) ** 2 / self.df) - np.log(self.scale)

    def cdf(self, x: ArrayLike) -> Array:
        return floats(special.stdtr(self.df, self._score(x)))

    def sf(self, x: ArrayLike) -> Array:
        return floats(special.stdtr(self.df, -self._score(x)))

    @np.errstate(over="ignore")
    def quantile(self, p: ArrayLike) -> Array:
        """By way of the square, which is an F variable."""
        p = floats(p)
        log_square = LogF(floats(0.5), self.df / 2, floats(0)).split(np.abs(2 * p - 1), 2 * np.minimum(p, 1 - p))
        return self.loc + self.scale * np.copysign(np.exp(log_square / 2), p - 0.5)

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """Keys share their degrees of freedom far more often than all three parameters."""
        rows, places = distinct(self.df)
        ends = Distribution.interval(StudentT(self.df[rows], floats(0), floats(1)), level)
        return self.loc + self.scale * ends[0][places], self.loc + self.scale * ends[1][places]

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        return self.loc + self.scale * rng.standard_t(np.nan_to_num(self.df, nan=1), self._draws(size))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.t(self.df.squeeze(), self.loc.squeeze(), self.scale.squeeze())

    def _score(self, x: ArrayLike) -> Array:
        return (floats(x) - self.loc) / self.scale
