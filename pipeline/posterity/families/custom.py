"""A user's own exponential family: p(x | eta) = h(x) exp(eta T(x) - A(eta))."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import polars as pl

from posterity.errors import ConfigError
from posterity.families.arrays import Array
from posterity.families.belief import Belief
from posterity.families.exact import column, transformed
from posterity.families.family import Family
from posterity.families.priors import Given
from posterity.families.statistic import Input
from posterity.families.summary import Totals


class ExponentialFamily(Family):
    """Give T and A, and the rest follows by quadrature from the conjugate prior exp(chi eta - nu A(eta)).

    Reports describe eta. Both functions take and return NumPy arrays, element by element.
    """

    uses = frozenset({"options"})
    parameter_names = ("chi", "nu")
    can_fit = False

    positive: ClassVar[bool] = False
    """Whether eta must be above 0; if not, it may be any number. For a negative one, change the sign of T."""

    default_options: ClassVar[Mapping[str, Any]] = {}
    """The settings that the metric's `options` may hold."""

    @abstractmethod
    def statistic(self, x: Array) -> Array:
        """T(x), or NaN for an impossible x. Ledgers agree between machines if this does: see `portable_log`."""

    @abstractmethod
    def log_normalizer(self, eta: Array) -> Array:
        """A(eta)."""

    @property
    def options(self) -> dict[str, Any]:
        return {**self.default_options, **self.metric.options}

    @property
    def inputs(self) -> Sequence[Input]:
        return [self.value("real")]

    def check(self) -> None:
        if strays := [name for name in self.metric.options if name not in self.default_options]:
            raise ConfigError(f'the {self.metric.family} family has no option "{strays[0]}".')
        super().check()
        if not isinstance(self.metric.prior, dict | list):
            raise self._no_default()

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"impossible value": self.statistics(*values)["total"].is_null()}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"n": pl.lit(1), "total": transformed(values[0], self.statistic, self.unit, self.unit)}

    def summarize(self, cells: pl.DataFrame) -> Totals:
        return Totals(column(cells, "n"), column(cells, "total") / float(self.unit))

    def default_prior(self, total: Totals) -> Belief:
        raise self._no_default()

    def read_prior(self, given: Given) -> dict[str, Any]:
        given.expect("chi", "nu")
        return {"chi": given.number("chi"), "nu": given.at_least("nu", 0)}

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.natural import NaturalBelief

        return NaturalBelief(log_normalizer=self.log_normalizer, positive=self.positive, **parameters)

    def _no_default(self) -> ConfigError:
        return ConfigError(
            f"the {self.metric.family} family has no default prior: set prior = {{ chi = .., nu = .. }}."
        )
