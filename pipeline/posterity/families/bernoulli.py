"""A yes or a no for each trial: a binomial with one trial at a time."""

from collections.abc import Sequence

import polars as pl

from posterity.families.binomial import Binomial
from posterity.families.statistic import Input


class Bernoulli(Binomial):
    uses = frozenset()

    @property
    def inputs(self) -> Sequence[Input]:
        return [self.value("flag", derived=True)]

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"n": pl.lit(1), "successes": values[0]}
