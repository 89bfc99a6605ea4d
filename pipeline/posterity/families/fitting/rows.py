"""Keys with equal data, collapsed and sorted: a fit is then quick, and the same whatever their order."""

import numpy as np
import polars as pl
from scipy import special

from posterity.families.arrays import Array, floats
from posterity.families.special import gamma_excess


def collapse(*columns: Array) -> list[Array]:
    """The distinct rows as columns, and last how often each occurs."""
    frame = pl.DataFrame({f"column_{place}": column for place, column in enumerate(columns)})
    counted = frame.group_by(frame.columns).len().sort(frame.columns)
    return [floats(column.to_numpy()) for column in counted]


class Rising:
    """The sum over keys of log Gamma(x + count) - log Gamma(x), and its derivatives in x."""

    def __init__(self, counts: Array) -> None:
        self.counts, times = np.unique(counts[counts > 0], return_counts=True)
        self.times, self._from_zero = floats(times), np.append(0, self.counts)
        self.total = self._sum(self.counts)

    def __call__(self, x: float) -> float:
        grown = x * np.log1p(self.counts / x) + self.counts * (np.log(x + self.counts) - 1)
        excess = gamma_excess(x + self._from_zero)
        return self._sum(grown + excess[1:] - excess[0])

    def slope(self, x: float) -> float:
        return self._sum(special.digamma(x + self.counts) - special.digamma(x))

    def curvature(self, x: float) -> float:
        return self._sum(special.zeta(2, x + self.counts) - special.zeta(2, x))

    def _sum(self, terms: Array) -> float:
        return float((self.times * terms).sum())
