"""A positive value whose logarithm is normal."""

from typing import Any

import polars as pl

from posterity.errors import ConfigError
from posterity.families.belief import Belief
from posterity.families.exact import transformed
from posterity.families.logarithm import portable_log
from posterity.families.normal import Normal


class Lognormal(Normal):
    prefix = "log_"

    def check(self) -> None:
        if self.metric.per == "impression":
            raise ConfigError(
                'lognormal cannot be per = "impression": an impression without an outcome is 0, which has no logarithm.'
            )
        super().check()

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"not positive": values[0] <= 0}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return super().statistics(transformed(values[0], portable_log, self.unit, self.unit))

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.lognormal import LogNormalBelief, LogNormalInverseGammaBelief

        if self.metric.sigma is None:
            return LogNormalInverseGammaBelief(**parameters)
        return LogNormalBelief(sigma=self.metric.sigma, **parameters)
