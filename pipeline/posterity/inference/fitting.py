"""Empirical Bayes: the prior that best explains a metric's keys, overall or in each group of them."""

from collections.abc import Sequence
from typing import Any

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


def fit_table(config: Config, metric: str, cells: pl.DataFrame, timing: Timing) -> list[dict[str, Any]]:
    """The prior's parameters and the fit's diagnostics, for each `prior_by` group that the cells tell apart."""
    by = config.metrics[metric].prior_by
    by = by if set(by) <= set(cells.columns) else []
    rows = []
    for values, fit in fit_groups(config, metric, cells, timing, by).items():
        verdict = {"log_evidence": fit.log_evidence, "converged": fit.converged, "degenerate": fit.degenerate}
        rows.append(dict(zip(by, values, strict=True)) | fit.prior.settings() | verdict | {"reason": fit.reason})
    return rows
