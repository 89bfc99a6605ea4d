"""A real value with an unknown mean, and a variance that is unknown too unless `sigma` gives it."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families.belief import Belief
from posterity.families.exact import centre, column, mean_of, product_limbs, scatter_of
from posterity.families.family import Family
from posterity.families.priors import Given
from posterity.families.statistic import Input
from posterity.families.summary import Moments


class Normal(Family):
    uses = frozenset({"sigma", "drift"})
    prefix: ClassVar[str] = ""
    """Of the statistics' names."""

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return ("mu", "kappa", "shape", "scale") if self.metric.sigma is None else ("mu", "precision")

    @property
    def inputs(self) -> Sequence[Input]:
        return [self.value("real")]

    def check(self) -> None:
        if self.metric.sigma is not None and not 1e-50 < self.metric.sigma < 1e50:
            raise ConfigError(f"sigma is a standard deviation, so it must be above 0, not {self.metric.sigma:g}.")
        super().check()

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        (x,) = values
        return {"n": pl.lit(1), f"{self.prefix}total": x} | product_limbs(f"{self.prefix}squares", x, x)

    def summarize(self, cells: pl.DataFrame) -> Moments:
        centred = centre(cells, f"{self.prefix}total")
        scatter = scatter_of(cells, f"{self.prefix}squares", centred, centred)
        return Moments(column(cells, "n"), mean_of(centred) / float(self.unit), scatter / float(self.unit**2))

    def default_prior(self, total: Moments) -> Belief:
        """Flat in the mean, and 1 / variance in an unknown variance."""
        if self.metric.sigma is not None:
            return self.belief(mu=np.zeros(len(total)), precision=0)
        return self.belief(mu=np.zeros(len(total)), kappa=0, shape=-0.5, scale=0)

    def read_prior(self, given: Given) -> dict[str, Any]:
        if self.metric.sigma is not None:
            given.expect("mu", "precision", hint=" when sigma is set")
            return {"mu": given.number("mu"), "precision": given.at_least("precision", 0)}
        given.expect("mu", "kappa", "shape", "scale", hint=" unless sigma is set")
        return {
            "mu": given.number("mu"),
            "kappa": given.at_least("kappa", 0),
            "shape": given.at_least("shape", -0.5),
            "scale": given.at_least("scale", 0),
        }

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.normal import NormalBelief, NormalInverseGammaBelief

        if self.metric.sigma is None:
            return NormalInverseGammaBelief(**parameters)
        return NormalBelief(sigma=self.metric.sigma, **parameters)
