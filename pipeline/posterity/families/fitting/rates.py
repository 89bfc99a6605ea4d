"""The marginal likelihoods of Dirichlet, Beta and Gamma priors, over the logs of their parameters."""

from typing import Any

import numpy as np

from posterity.families.arrays import Array, floats
from posterity.families.fitting.newton import Surface
from posterity.families.fitting.rows import Rising, collapse
from posterity.families.summary import Arrivals, Counts, Trials

_STRENGTHS = 10.0 ** np.arange(-1, 7)
"""In events of the rarest kind."""


class DirichletSurface(Surface):
    def __init__(self, seen: Counts) -> None:
        self.trials, self.categories = Rising(seen.n), [Rising(counts) for counts in seen.counts.T]
        self.totals = floats([category.total for category in self.categories])

    def starts(self) -> list[Array]:
        even = self.totals / self.totals.min()
        return [np.log(strength * even) for strength in (even.min() / even.sum(), *_STRENGTHS)]

    def height(self, point: Array) -> float:
        alpha = np.exp(point)
        return float(sum(each(x) for each, x in zip(self.categories, alpha, strict=True)) - self.trials(alpha.sum()))

    def slope(self, point: Array) -> Array:
        alpha = np.exp(point)
        own = floats([each.slope(x) for each, x in zip(self.categories, alpha, strict=True)])
        return floats(alpha * (own - self.trials.slope(alpha.sum())))

    def curvature(self, point: Array, slope: Array) -> Array:
        alpha = np.exp(point)
        own = floats([each.curvature(x) for each, x in zip(self.categories, alpha, strict=True)])
        return floats(np.diag(own * alpha**2 + slope) - np.outer(alpha, alpha) * self.trials.curvature(alpha.sum()))

    def plateau(self, point: Array) -> float:
        return float(np.sum(self.totals * np.log(self.totals / self.totals.sum())))

    def parameters(self, point: Array) -> dict[str, Any]:
        return {"alpha": np.exp(point)[None]}


class BetaSurface(DirichletSurface):
    def __init__(self, seen: Trials) -> None:
        super().__init__(seen.as_counts())

    def parameters(self, point: Array) -> dict[str, Any]:
        return dict(zip(("alpha", "beta"), np.exp(point), strict=True))


class GammaSurface(Surface):
    def __init__(self, seen: Arrivals) -> None:
        self.rising = Rising(seen.events)
        self.events, self.exposure, self.times = collapse(seen.events, seen.exposure)
        self.pooled = self.rising.total / np.sum(self.times * self.exposure)

    def starts(self) -> list[Array]:
        return [np.log([shape, shape / self.pooled]) for shape in _STRENGTHS]

    def height(self, point: Array) -> float:
        shape, rate = np.exp(point)
        terms = shape * np.log1p(self.exposure / rate) + self.events * np.log(rate + self.exposure)
        return self.rising(shape) - float(np.sum(self.times * terms))

    def slope(self, point: Array) -> Array:
        shape, rate = np.exp(point)
        by_shape = self.rising.slope(shape) - np.sum(self.times * np.log1p(self.exposure / rate))
        by_rate = np.sum(self.times * (shape * self.exposure - rate * self.events) / (rate + self.exposure))
        return floats([shape * by_shape, by_rate])

    def curvature(self, point: Array, slope: Array) -> Array:
        shape, rate = np.exp(point)
        observed = self.exposure / (rate + self.exposure)
        across = shape * np.sum(self.times * observed)
        by_rate = -np.sum(self.times * (shape + self.events) * observed * (1 - observed))
        return floats([[shape**2 * self.rising.curvature(shape) + slope[0], across], [across, by_rate]])

    def plateau(self, point: Array) -> float:
        return float(self.rising.total * (np.log(self.pooled) - 1))

    def parameters(self, point: Array) -> dict[str, Any]:
        return dict(zip(("shape", "rate"), np.exp(point), strict=True))
