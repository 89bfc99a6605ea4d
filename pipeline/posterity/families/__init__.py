"""The mathematics, a file per family. No I/O."""

from collections.abc import Sequence

import polars as pl

from posterity.config import Metric
from posterity.families.statistic import Input, Statistic


class _Bernoulli(Statistic):
    def __init__(self, metric: Metric) -> None:
        self.metric = metric

    @property
    def inputs(self) -> Sequence[Input]:
        return [Input("value", "flag", self.metric.value)]

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"n": pl.lit(1), "successes": values[0]}


def family_of(metric: Metric) -> Statistic:
    return _Bernoulli(metric)
