"""The marginal likelihoods of priors on a normal mean, with values in units of their spread about their centre."""

from typing import Any

import numpy as np

from posterity.families.arrays import Array, floats
from posterity.families.fitting.newton import Surface
from posterity.families.fitting.rows import Rising, collapse
from posterity.families.summary import Moments


class NormalSurface(Surface):
    """Over mu and log kappa, where the prior's precision is kappa / sigma^2."""

    def __init__(self, seen: Moments, sigma: float | None) -> None:
        self.n, mean, scatter, self.times = collapse(seen.n, seen.mean, seen.scatter * (sigma is None))
        self.centre = np.average(mean, weights=self.times)
        self.spread = np.sqrt(np.average((mean - self.centre) ** 2, weights=self.times))
        self.unit = sigma or np.sqrt(np.sum(self.times * scatter) / np.sum(self.times * self.n))
        self.mean, self.scatter = (mean - self.centre) / self.unit, scatter / self.unit**2
        self.reach = self.spread / self.unit
        """What a step of 1 moves mu by."""

    def starts(self) -> list[Array]:
        return [floats([0, np.log(100.0**power / self.reach**2)]) for power in range(4)]

    def height(self, point: Array) -> float:
        gain, _, misfit = self._between(point)
        return -self._sum(np.log1p(gain) + misfit) / 2

    def slope(self, point: Array) -> Array:
        return self._mean_slope(*self._between(point), precision=floats(1))

    def plateau(self, point: Array) -> float:
        pooled = np.average(self.mean, weights=self.times * self.n) / self.reach
        return max(self.height(floats([mu, 200, *point[2:]])) for mu in (point[0], pooled))

    def parameters(self, point: Array) -> dict[str, Any]:
        return {"mu": self.centre + point[0] * self.spread, "precision": np.exp(point[1]) / self.unit**2}

    def _between(self, point: Array) -> tuple[Array, Array, Array]:
        """For each key, n / kappa; its pull on mu; and what its distance from mu adds to its scatter."""
        gain, gap = self.n * np.exp(-point[1]), self.mean - point[0] * self.reach
        pull = self.n / (1 + gain) * gap
        return gain, pull, pull * gap

    def _mean_slope(self, gain: Array, pull: Array, misfit: Array, precision: Array) -> Array:
        by_kappa = self._sum(gain / (1 + gain) * (1 - precision * misfit)) / 2
        return floats([self.reach * self._sum(precision * pull), by_kappa])

    def _sum(self, terms: Array) -> float:
        return float(np.sum(self.times * terms))


class NormalInverseGammaSurface(NormalSurface):
    """Over those two, a coordinate for the shape, and log(scale / shape).

    Keys often share one variance, and the best shape is then infinite. It is held below what all the observations
    together could tell of a variance.
    """

    def __init__(self, seen: Moments) -> None:
        super().__init__(seen, None)
        self.rising = Rising(seen.n / 2)

    def starts(self) -> list[Array]:
        return [floats([*start, 1, 0]) for start in super().starts()]

    def height(self, point: Array) -> float:
        (gain, _, misfit), (shape, scale) = self._between(point), self._variance(point)
        added = (self.scatter + misfit) / 2
        terms = (shape + self.n / 2) * np.log1p(added / scale) + np.log1p(gain) / 2
        return float(self.rising(shape) - self.rising.total * np.log(scale) - self._sum(terms))

    def slope(self, point: Array) -> Array:
        (gain, pull, misfit), (shape, scale) = self._between(point), self._variance(point)
        added = (self.scatter + misfit) / 2
        precision = (shape + self.n / 2) / (scale + added)
        by_scale = self._sum(precision * added) - self.rising.total
        by_shape = shape * (self.rising.slope(shape) - self._sum(np.log1p(added / scale))) + by_scale
        by_mean = self._mean_slope(gain, pull, misfit, precision)
        return floats([*by_mean, by_shape * (1 - shape / self.rising.total), by_scale])

    def parameters(self, point: Array) -> dict[str, Any]:
        shape, scale = self._variance(point)
        mu = super().parameters(point)["mu"]
        return {"mu": mu, "kappa": np.exp(point[1]), "shape": shape, "scale": scale * self.unit**2}

    def _variance(self, point: Array) -> tuple[float, float]:
        shape = 1 / (np.exp(-point[2]) + 1 / self.rising.total)
        return shape, shape * np.exp(point[3])
