"""The highest of many Beta draws, exactly, without making most of them.

Only draws above some threshold can win, unless there is none. A Beta's logit has a log-concave density, so beyond a
threshold above its mode that density lies under its tangent exponential. A candidate proposes a draw from the
exponential with a chance equal to its area, and keeps it with the ratio of the two densities. What is kept has just the
candidate's own density above the threshold; a candidate that keeps nothing has drawn below it.
"""

import numpy as np

from posterity.families.arrays import Array
from posterity.families.distributions.beta import Beta


def draw_odds(shapes: Array, rng: np.random.Generator, size: int | None = None) -> Array:
    """rate / (1 - rate) for each row of alpha and beta, or `size` rows of those."""
    draws = rng.standard_gamma(shapes, size and (size, *shapes.shape))
    return draws[..., 0] / draws[..., 1]


class Threshold:
    """It lies at some `odds`. Any will give the same distribution of choices; only the time taken depends on them."""

    def __init__(self, shapes: Array, odds: float) -> None:
        self.shapes, self.odds = shapes, odds
        self.rate, self.rest = odds / (1 + odds), 1 / (1 + odds)
        alpha, beta = shapes.T
        self.strengths, self.slopes = alpha + beta, beta * self.rate - alpha * self.rest
        heights = np.exp(Beta(alpha, beta).unbounded().log_pdf(np.log(odds)))
        bounded = heights < self.slopes
        self.chances = np.divide(heights, self.slopes, out=np.zeros(len(shapes)), where=bounded)
        self.leaders = np.flatnonzero(~bounded)
        """Those with no tangent whose area is below 1. They are drawn in full."""
        self.leading_shapes = shapes[self.leaders]

    def highest(self, rng: np.random.Generator) -> int:
        rows = np.flatnonzero(rng.random(len(self.chances)) < self.chances)
        lengths, luck = rng.standard_exponential((2, len(rows)))
        steps = lengths / self.slopes[rows]
        below_tangent = np.log1p(self.rest * np.expm1(-self.rate * steps) + self.rate * np.expm1(self.rest * steps))
        kept = luck > self.strengths[rows] * below_tangent
        odds = np.concatenate([self.odds * np.exp(steps[kept]), draw_odds(self.leading_shapes, rng)])
        if odds.max(initial=0) > self.odds:
            return int(np.concatenate([rows[kept], self.leaders])[odds.argmax()])
        return self._highest_below(rng)

    def _highest_below(self, rng: np.random.Generator) -> int:
        """Given that no draw passes the threshold."""
        odds = draw_odds(self.shapes, rng)
        while len(rows := np.flatnonzero(odds > self.odds)):
            odds[rows] = draw_odds(self.shapes[rows], rng)
        return int(odds.argmax())
