"""Successes in a number of trials, with a Beta prior on their rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families.arrays import ratio
from posterity.families.belief import Belief
from posterity.families.exact import column
from posterity.families.family import Family
from posterity.families.priors import Given, two_digits
from posterity.families.statistic import Input
from posterity.families.summary import Trials


class Binomial(Family):
    uses = frozenset({"trials"})
    parameter_names = ("alpha", "beta")

    @property
    def inputs(self) -> Sequence[Input]:
        if self.metric.trials is None:
            raise ConfigError("the binomial family needs trials: a field, or a number.")
        return [self.value("count"), self.amount("trials", "count")]

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"more successes than trials": values[0] > values[1]}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"n": values[1], "successes": values[0]}

    def summarize(self, cells: pl.DataFrame) -> Trials:
        return Trials(column(cells, "n"), column(cells, "successes"), column(cells, pl.col("n") - pl.col("successes")))

    def default_prior(self, total: Trials) -> Belief:
        """One event of the rarer kind, at its overall rate. Until one is seen, that rate is taken as 1 / (n + 2)."""
        rarer = np.minimum(total.successes, total.failures)
        rate = two_digits(np.where(rarer > 0, ratio(rarer, total.n), 1 / (total.n + 2)))
        commoner = 1 / rate - 1
        seldom = total.successes <= total.failures
        return self.belief(alpha=np.where(seldom, 1, commoner), beta=np.where(seldom, commoner, 1))

    def read_prior(self, given: Given) -> dict[str, Any]:
        if "mean" not in given.table and "strength" not in given.table:
            given.expect("alpha", "beta", hint=", or mean and strength")
            return {"alpha": given.positive("alpha"), "beta": given.positive("beta")}
        given.expect("mean", "strength", hint=", or alpha and beta")
        mean, strength = given.positive("mean"), given.positive("strength")
        if mean >= 1:
            raise ConfigError(f"the prior's mean is a rate, so it must be below 1, not {mean:g}.")
        return {"alpha": mean * strength, "beta": strength - mean * strength}

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.beta import BetaBelief

        return BetaBelief(**parameters)
