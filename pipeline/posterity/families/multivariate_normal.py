"""A vector of real values with an unknown covariance, and a mean that is unknown too unless `mean` gives it."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families.arrays import Array, floats
from posterity.families.belief import Belief
from posterity.families.exact import centre, column, mean_of, product_limbs, scatter_of
from posterity.families.family import Family
from posterity.families.priors import Given
from posterity.families.statistic import Input
from posterity.families.summary import Moments

MOST_FIELDS = 16
"""Each pair of fields takes three columns, and a row must fit a page of Postgres."""


class MultivariateNormal(Family):
    uses = frozenset({"mean"})
    component_column = "field"
    can_fit = False

    @property
    def components(self) -> tuple[str, ...]:
        return tuple(self.metric.value) if isinstance(self.metric.value, list) else ()

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """`scale` is the matrix's diagonal, and `scale_1` onward the field's whole row of it."""
        row = (f"scale_{place + 1}" for place in range(len(self.components)))
        return (*(("mu", "kappa") if self.metric.mean is None else ()), "df", "scale", *row)

    @property
    def inputs(self) -> Sequence[Input]:
        return [Input("value", "real", field) for field in self.components]

    def check(self) -> None:
        size, mean = len(self.components), self.metric.mean
        if not 2 <= size <= MOST_FIELDS or len(set(self.components)) < size:
            raise ConfigError(f"multivariate_normal needs a list of 2 to {MOST_FIELDS} different fields as its value.")
        if mean is not None and (len(mean) != size or not np.isfinite(mean).all()):
            raise ConfigError(f"mean must list a finite number for each of the {size} fields in value.")
        super().check()

    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        sums = {"n": pl.lit(1)} | {f"total_{place + 1}": value for place, value in enumerate(values)}
        for (i, j), name in self._products().items():
            sums |= product_limbs(name, values[i], values[j])
        return sums

    def summarize(self, cells: pl.DataFrame) -> Moments:
        size = len(self.components)
        centres = [centre(cells, f"total_{place + 1}") for place in range(size)]
        scatter = np.empty((cells.height, size, size))
        for (i, j), name in self._products().items():
            scatter[:, i, j] = scatter[:, j, i] = scatter_of(cells, name, centres[i], centres[j])
        mean = np.stack([mean_of(centred) for centred in centres], axis=1)
        return Moments(column(cells, "n"), mean / float(self.unit), scatter / float(self.unit**2))

    def default_prior(self, total: Moments) -> Belief:
        """Jeffreys's, |covariance|^(-(d + 1) / 2), which leaves n - 1 degrees of freedom, or n about a known mean."""
        if self.metric.mean is not None:
            return self.belief(df=0, scale=np.zeros_like(total.scatter))
        return self.belief(mu=np.zeros_like(total.mean), kappa=0, df=-1, scale=np.zeros_like(total.scatter))

    def read_prior(self, given: Given) -> dict[str, Any]:
        size, known = len(self.components), self.metric.mean is not None
        if known:
            given.expect("df", "scale", hint=" when mean is set")
        else:
            given.expect("mu", "kappa", "df", "scale")
        spread = {"df": given.at_least("df", -1, proper_above=size - 1), "scale": _read_scale(given, size)[None]}
        return spread if known else spread | {"mu": given.vector("mu", size)[None], "kappa": given.at_least("kappa", 0)}

    def belief(self, **parameters: Any) -> Belief:
        from posterity.families.conjugates.wishart import InverseWishartBelief, NormalInverseWishartBelief

        if self.metric.mean is None:
            return NormalInverseWishartBelief(**parameters)
        return InverseWishartBelief(mean=floats(self.metric.mean), **parameters)

    def _products(self) -> dict[tuple[int, int], str]:
        pairs = combinations_with_replacement(range(len(self.components)), 2)
        return {(i, j): f"products_{i + 1}_{j + 1}" for i, j in pairs}


def _read_scale(given: Given, size: int) -> Array:
    """A matrix, or a number for that times the identity."""
    if isinstance(given.table.get("scale"), Real):
        return given.at_least("scale", 0) * np.eye(size)
    scale = given.array("scale", (size, size), f"a number or {size} lists of {size}")
    if not np.array_equal(scale, scale.T):
        raise ConfigError("the prior's scale must be a symmetric matrix.")
    if np.linalg.eigvalsh(scale).min() <= 0 and (scale.any() or given.mixed):
        raise ConfigError("the prior's scale must be positive definite, as a covariance matrix is.")
    return scale
