"""The distribution of a rate between 0 and 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.families.arrays import Array, floats
from posterity.families.distributions.log_f import LogF
from posterity.families.distributions.transformed import Transformed


@dataclass(frozen=True, eq=False)
class Beta(Transformed):
    """
    >>> [round(end.item(), 8) for end in Beta(1000, 9090).interval()]
    [0.09335373, 0.10501284]
    """

    alpha: Array
    beta: Array

    positive = ("alpha", "beta")

    def mean(self) -> Array:
        return self.alpha / (self.alpha + self.beta)

    def sd(self) -> Array:
        strength = self.alpha + self.beta
        return np.sqrt(self.alpha / strength * self.beta / strength / (strength + 1))

    def unbounded(self) -> LogF:
        return LogF(self.alpha, self.beta, np.log(self.alpha / self.beta))

    def bounded(self, z: ArrayLike) -> Array:
        return floats(special.expit(floats(z)))

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.beta(self.alpha.squeeze(), self.beta.squeeze())

    def _link(self, x: Array) -> Array:
        return floats(special.logit(np.clip(x, 0, 1)))

    def _inside(self, x: Array) -> tuple[Array, Array]:
        inside = np.clip(x, 1e-300, np.nextafter(1, 0))
        return inside, np.log(inside) + np.log1p(-inside)
