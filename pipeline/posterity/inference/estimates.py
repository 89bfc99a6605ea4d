"""Beliefs as the rows of a report."""

from dataclasses import replace

import numpy as np
import polars as pl

from posterity.config import Config
from posterity.families import Distribution, family_of
from posterity.families.arrays import Array
from posterity.inference.basis import Basis
from posterity.inference.beliefs import Beliefs, beliefs, beliefs_of, filtered_levels
from posterity.inference.forgetting import unforgetting
from posterity.inference.grouping import Grouped, key_names


def estimate(
    config: Config,
    metric: str,
    cells: pl.DataFrame,
    basis: Basis,
    level: float = 0.95,
    *,
    above: float | None = None,
    predict: float | None = None,
    keys: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The report's rows for the keys in `cells`, or for `keys`. No row depends on the other keys or on any order."""
    return describe(beliefs(config, metric, cells, basis, keys), level, above=above, predict=predict)


def history(
    config: Config,
    metric: str,
    cells: pl.DataFrame,
    basis: Basis,
    level: float = 0.95,
    *,
    above: float | None = None,
    predict: float | None = None,
) -> pl.DataFrame:
    """A row for each key and bucket, from that bucket alone; or, with `drift`, the level as filtered up to it."""
    settings, names = config.metric(metric), key_names(config, metric, cells)
    family = unforgetting(settings)
    found = beliefs_of(config, metric, family, Grouped.of(cells, [*names, "bucket"]), basis)
    if settings.drift is not None:
        grouped = Grouped.of(cells, names)
        before = filtered_levels(config, metric, family_of(settings), grouped, basis).before
        seen = family.summarize(grouped.in_order())
        share = before.prior_share(seen)[:, None]
        found = replace(found, exact=before.update(seen), posterior=before.update(found.statistics), prior_share=share)
    return describe(found, level, above=above, predict=predict)


def describe(
    found: Beliefs, level: float = 0.95, *, above: float | None = None, predict: float | None = None
) -> pl.DataFrame:
    """A row for each key, or for each component of each key. Whatever does not exist is null."""
    family, marginal = found.family, found.posterior.marginal()
    key = np.repeat(np.arange(len(found)), len(family.components) or 1)
    labels = [column[key] if family.components else column for column in found.keys]
    if family.component_column:
        labels.append(pl.Series(family.component_column, family.components * len(found), pl.String))
    numbers = {"n": found.n[key]} | found.exact.columns() | _summary(marginal, level)
    numbers |= {"prior_share": found.prior_share.ravel(), "pending": found.pending[key]}
    numbers |= optional_columns(found, level, above, predict)
    return pl.DataFrame([*labels, *(pl.Series(name, values, nan_to_null=True) for name, values in numbers.items())])


def optional_columns(found: Beliefs, level: float, above: float | None, predict: float | None) -> dict[str, Array]:
    """The columns that `above` and `predict` ask for."""
    numbers = {} if above is None else {"above": found.posterior.marginal().sf(above)}
    if predict is not None:
        foreseen = _summary(found.posterior.predictive(predict), level)
        numbers |= {f"predicted_{name}": values for name, values in foreseen.items()}
    return numbers


def _summary(distribution: Distribution, level: float) -> dict[str, Array]:
    low, high = distribution.interval(level)
    return {"mean": distribution.mean(), "sd": distribution.sd(), "low": low, "high": high}
