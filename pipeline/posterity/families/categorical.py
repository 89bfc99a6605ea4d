"""One of several categories, or a count of each, with a Dirichlet prior on their shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from posterity.config.base import Scalar
from posterity.errors import ConfigError
from posterity.families.belief import Belief
from posterity.families.exact import LIMIT, column, whole
from posterity.families.family import Family
from posterity.families.priors import Given
from posterity.families.statistic import Input
from posterity.families.summary import Counts

MOST_CATEGORIES = 1000
"""Each is a column, and Postgres allows a table 1,600."""


class Categorical(Family):
    uses = frozenset({"categories"})
    parameter_names = ("alpha",)
    component_column = "category"

    @property
    def components(self) -> tuple[str, ...]:
        """With count fields, `categories` may give them other names."""
        fields = self.metric.value if isinstance(self.metric.value, list) else []
        return tuple(_text(category) for category in self.metric.categories or fields)

    @property
    def inputs(self) -> Sequence[Input]:
        if isinstance(self.metric.value, list):
            return [Input("value", "count", field) for field in self.metric.value]
        return [self.value("label")]

    def check(self) -> None:
        metric, names = self.metric, self.components
        if not 2 <= len(names) <= MOST_CATEGORIES:
            raise ConfigError(
                f"the categorical family needs from 2 to {MOST_CATEGORIES} categories, as categories = [...] "
                "or as a list of count fields in value."
            )
        fields = metric.value if isinstance(metric.value, list) else names
        if len(fields) != len(names):
            raise ConfigError(f"categories must have a name for each of the {len(fields)} fields in value.")
        if len(set(names)) < len(names) or len(set(fields)) < len(fields):
            raise ConfigError("a category is listed twice.")
        if metric.per == "impression" and not isinstance(metric.value, list):
            raise ConfigError('categories cannot be added up, so per = "impression" needs a list of count fields.')
        super().check()

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        return {"too large": pl.sum_horizontal(values) >= whole(LIMIT)} if len(values) > 1 else {}

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        if len(values) > 1:
            return {"n": pl.sum_horizontal(values)} | dict(zip(self._counts, values, strict=True))
        return {"n": pl.lit(1)} | {name: (values[0] == at).cast(pl.Int128) for at, name in enumerate(self._counts)}

    def summarize(self, cells: pl.DataFrame) -> Counts:
        return Counts(column(cells, "n"), np.stack([column(cells, name) for name in self._counts], axis=1))

    def default_prior(self, total: Counts) -> Belief:
        return self.belief(alpha=np.ones_like(total.counts))

    def read_prior(self, given: Given) -> dict[str, Any]:
        given.expect("alpha")
        alpha = given.vector("alpha", len(self.components))
        if alpha.min() <= 0:
            raise ConfigError(f"the prior's alpha must be above 0, not {alpha.min():g}.")
        return {"alpha": alpha[None]}

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.dirichlet import DirichletBelief

        return DirichletBelief(**parameters)

    @property
    def _counts(self) -> list[str]:
        return [f"count_{place + 1}" for place in range(len(self.components))]


def _text(category: Scalar) -> str:
    """As a key would read."""
    if isinstance(category, bool):
        return str(category).lower()
    return str(int(category) if isinstance(category, float) and category.is_integer() else category)
