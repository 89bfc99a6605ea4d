"""Draws from the candidates' posteriors, in forms that neither underflow nor overflow."""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import log_expit

from posterity.families import Distribution
from posterity.families.arrays import Array, Mask
from posterity.families.distributions.beta import Beta
from posterity.inference.decisions.indices import Indices

Link = Literal["logit", "log", "identity"]
Signed = tuple[Array, Mask | bool]
"""The logarithms of some values' sizes, and which of the values are negative."""

_MANY = 1_000
_SAFE_SHAPE = 0.2
"""From this shape on, a Gamma draw falls below 1e-150 less than once in 1e30."""


def link_of(scores: Distribution) -> Link:
    """The function that takes these distributions to their unbounded scale."""
    least, most = scores[0].bounded([[-np.inf], [np.inf]]).ravel()
    return "identity" if least < 0 else "logit" if most == 1 else "log"


class Sampler:
    """Draws for any family. `size` asks for that many rows of them."""

    def __init__(self, scores: Distribution) -> None:
        self.link, self.laws = link_of(scores), scores.unbounded()

    def ranks(self, rng: np.random.Generator, size: int | None) -> Array:
        """An increasing function of the draws."""
        return self.laws.draw(rng, size)

    def highest(self, rng: np.random.Generator) -> int:
        """The position of the highest draw."""
        return int(self.ranks(rng, None).argmax())

    def signed(self, rng: np.random.Generator, size: int | None) -> Signed:
        draws = self.laws.draw(rng, size)
        if self.link == "identity":
            return np.log(np.abs(draws) + 1e-320), draws < 0
        return log_expit(draws) if self.link == "logit" else draws, False


class Rates(Sampler):
    """The usual case, Betas that cannot underflow, in one call to the generator."""

    def __init__(self, shapes: Array) -> None:
        self.shapes = shapes

    def ranks(self, rng: np.random.Generator, size: int | None) -> Array:
        draws = rng.standard_gamma(self.shapes, size and (size, *self.shapes.shape))
        return draws[..., 0] / draws[..., 1]

    def highest(self, rng: np.random.Generator) -> int:
        """Among many, a denominator is drawn only where its numerator leaves the ratio a chance of winning."""
        if len(self.shapes) < _MANY:
            return int(self.ranks(rng, None).argmax())
        alpha, least, most = self._bounds
        tops = rng.standard_gamma(alpha)
        rivals = np.flatnonzero(tops >= (tops / most).max() * least)
        return int(rivals[(tops[rivals] / rng.standard_gamma(self.shapes[rivals, 1])).argmax()])

    @cached_property
    def _bounds(self) -> tuple[Array, Array, Array]:
        """The numerators' shapes, and limits that a denominator passes less than once in e^32 draws."""
        alpha, beta = self.shapes.T.copy()
        reach = 8 * np.sqrt(beta)
        return alpha, beta - reach, beta + reach + 32

    def signed(self, rng: np.random.Generator, size: int | None) -> Signed:
        return -np.log1p(1 / self.ranks(rng, size)), False


class Unknown(Sampler):
    """A metric about which nothing is known: alone it picks at random, and in a product it counts as 1."""

    def __init__(self, count: int) -> None:
        self.count = count

    def ranks(self, rng: np.random.Generator, size: int | None) -> Array:
        return rng.random(self.count if size is None else (size, self.count))

    def signed(self, rng: np.random.Generator, size: int | None) -> Signed:
        return 1e-9 * self.ranks(rng, size), False


def sampler_of(scores: Distribution, rows: Indices) -> Sampler:
    if isinstance(scores, Beta):
        shapes = np.empty((len(rows), 2))
        shapes[:, 0], shapes[:, 1] = scores.alpha[rows], scores.beta[rows]
        if shapes.min() >= _SAFE_SHAPE:
            return Rates(shapes)
    return Sampler(scores[rows])


def product_ranks(factors: list[Signed]) -> Array:
    """An increasing function of the factors' product."""
    logs, negative = factors[0]
    for more, flips in factors[1:]:
        logs, negative = logs + more, negative ^ flips
    if negative is False or not np.any(negative):
        return logs
    # Sizes are squeezed into positive numbers, so that the sign can order them.
    sizes = np.where(logs > 0, 1 + logs, 1 / (1 - np.minimum(logs, 0)))
    return np.where(negative, -sizes, sizes)
