"""A waiting time, with a Gamma prior on the rate at which waits end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from posterity.families.belief import Belief
from posterity.families.exact import column
from posterity.families.poisson import Poisson
from posterity.families.statistic import Input
from posterity.families.summary import Arrivals, Waits


class Exponential(Poisson):
    uses = frozenset()

    @property
    def inputs(self) -> Sequence[Input]:
        return [self.value("real")]

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"negative value": values[0] < 0}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"n": pl.lit(1), "total": values[0]}

    def summarize(self, cells: pl.DataFrame) -> Waits:
        n = column(cells, "n")
        return Waits(n, n, column(cells, "total") / float(self.unit))

    def default_prior(self, total: Arrivals) -> Belief:
        return self.belief(shape=np.zeros(len(total)), rate=0)

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.gamma import ExponentialBelief

        return ExponentialBelief(**parameters)
