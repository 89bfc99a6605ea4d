"""A count of events in some exposure, with a Gamma prior on their rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from posterity.families.arrays import ratio
from posterity.families.belief import Belief
from posterity.families.exact import column
from posterity.families.family import Family
from posterity.families.priors import Given, two_digits
from posterity.families.statistic import Input
from posterity.families.summary import Arrivals


class Poisson(Family):
    uses = frozenset({"exposure"})
    parameter_names = ("shape", "rate")

    @property
    def inputs(self) -> Sequence[Input]:
        """Without `exposure`, each observation has one unit of it."""
        exposure = [] if self.metric.exposure is None else [self.amount("exposure", "real")]
        return [self.value("count", derived=True), *exposure]

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        if self.metric.exposure is None:
            return {}
        events, exposure = values
        return {"negative exposure": exposure < 0, "events without exposure": (exposure == 0) & (events > 0)}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"n": pl.lit(1)} | dict(zip(("events", "exposure"), values, strict=False))

    def summarize(self, cells: pl.DataFrame) -> Arrivals:
        n = column(cells, "n")
        exposure = n if self.metric.exposure is None else column(cells, "exposure") / float(self.unit)
        return Arrivals(n, column(cells, "events"), exposure)

    def default_prior(self, total: Arrivals) -> Belief:
        """One event, at the overall rate. Until one is seen, that is taken as one in all the exposure so far."""
        rate = ratio(np.where(total.events > 0, total.events, 1), total.exposure, 1.0)
        return self.belief(shape=1, rate=1 / two_digits(rate))

    def read_prior(self, given: Given) -> dict[str, Any]:
        given.expect("shape", "rate")
        return {"shape": given.at_least("shape", 0), "rate": given.at_least("rate", 0)}

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.gamma import PoissonBelief

        return PoissonBelief(**parameters)
