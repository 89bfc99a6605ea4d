"""Empirical Bayes: the prior that best explains a metric's keys, overall or in each group of them."""

from collections.abc import Sequence

import polars as pl

from posterity.config import Config
from posterity.families import Fit
from posterity.inference.forgetting import unforgetting
from posterity.inference.grouping import ROW, Grouped, key_names
from posterity.inference.observed import observe
from posterity.inference.timing import Timing


def fit_groups(
    config: Config, metric: str, cells: pl.DataFrame, timing: Timing, by: Sequence[str]
) -> dict[tuple[str | None, ...], Fit]:
    """A fit for each value of the fields `by`. Young keys are corrected first, or they would pass for bad ones."""
    family = unforgetting(config.metrics[metric])
    grouped = Grouped.of(cells, key_names(config, metric, cells))
    seen = observe(config, metric, family, grouped, timing, comparing=True).corrected
    if not by:
        return {(): family.fit(seen)}
    groups = grouped.keys.with_row_index(ROW).group_by(pl.selectors.by_name(*by), maintain_order=True).agg(ROW)
    return {tuple(values): family.fit(seen[rows]) for *values, rows in groups.iter_rows()}
