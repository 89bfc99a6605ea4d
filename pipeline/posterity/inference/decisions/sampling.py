"""Draws from the candidates' posteriors, in forms that neither underflow nor overflow."""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import log_expit

from posterity.families import Distribution
from posterity.families.arrays import Array, Mask
from posterity.families.distributions.beta import Beta
from posterity.inference.decisions.indices import Indices
from posterity.inference.decisions.threshold import Threshold, draw_odds

Link = Literal["logit", "log", "identity"]
Signed = tuple[Array, Mask | bool]
"""The logarithms of some values' sizes, and which of the values are negative."""

_MANY = 1_000
_PLAIN_USES = 3
"""A threshold costs about as much as this many choices, so only candidates that keep coming back are given one."""
_ABOVE_THRESHOLD = 16
"""It is the draw of this rank in one round, which another round fails to pass about once in 2^16 at most."""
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

    def highest(self, rng: np.random.Generator, repeatable: bool) -> int:
        """The position of the highest draw. If `repeatable`, it depends on `rng` alone, and not on earlier calls."""
        return int(self.ranks(rng, None).argmax())

    def signed(self, rng: np.random.Generator, size: int | None) -> Signed:
        draws = self.laws.draw(rng, size)
        if self.link == "identity":
            return np.log(np.abs(draws) + 1e-320), draws < 0
        return log_expit(draws) if self.link == "logit" else draws, False


class Rates(Sampler):
    """The usual case, Betas that cannot underflow, as ratios of Gamma draws."""

    def __init__(self, shapes: Array) -> None:
        self.shapes, self._uses = shapes, 0
        self._threshold: Threshold | None = None

    def ranks(self, rng: np.random.Generator, size: int | None) -> Array:
        return draw_odds(self.shapes, rng, size)

    def highest(self, rng: np.random.Generator, repeatable: bool) -> int:
        if len(self.shapes) < _MANY:
            return int(draw_odds(self.shapes, rng).argmax())
        self._uses += 1
        if repeatable or self._uses <= _PLAIN_USES:
            return self._highest_by_numerators(rng)
        if self._threshold is None:
            self._threshold = Threshold(self.shapes, np.sort(draw_odds(self.shapes, rng))[-_ABOVE_THRESHOLD])
        return self._threshold.highest(rng)

    def _highest_by_numerators(self, rng: np.random.Generator) -> int:
        """A denominator is drawn only where its numerator leaves the ratio a chance of winning."""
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
