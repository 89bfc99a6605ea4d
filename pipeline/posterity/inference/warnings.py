"""What a statistician would warn of."""

import numpy as np
import polars as pl

from posterity.config import Config
from posterity.config.base import duration_us
from posterity.families import Summary, family_of
from posterity.families.arrays import Array, ratio
from posterity.families.summary import Arrivals, Counts, Groups, Moments, Trials
from posterity.inference.basis import Basis
from posterity.inference.grouping import ROW, Grouped, key_names

_FEWEST = 5
"""Events, or observations of a real value, that a key needs per bucket for its spread to be judged."""


def warnings_of(config: Config, metric: str, cells: pl.DataFrame, basis: Basis, frame: pl.DataFrame) -> list[str]:
    """`frame` has the report's `n` and `prior_share` for the keys in `cells`."""
    settings, warnings = config.metric(metric), []
    outvoted = frame.filter(pl.col("prior_share") > 0.5, pl.col("n") > 0)["n"].cast(pl.Float64)
    if basis.source != "empirical" and outvoted.sum() > (total := frame["n"].cast(pl.Float64).sum()) / 2:
        warnings.append(
            f"The prior outvotes the data in {len(outvoted):,} of {frame.height:,} rows, which hold "
            f"{float(outvoted.sum()) / float(total):.0%} of the observations: see prior_share."
        )
    if settings.half_life is not None and duration_us(settings.half_life) < config.bucket_us / 2:
        warnings.append(f"half_life is far shorter than a bucket ({config.bucket}), within which nothing is forgotten.")
    if not settings.forgets and (excess := overdispersion(config, metric, cells, basis)) is not None:
        warnings.append(
            f"Keys vary {excess:.3g} times as much from bucket to bucket as the model allows, so these intervals are "
            "too narrow: trials are not independent (make the user the unit), or rates drift (set half_life)."
        )
    return warnings


def overdispersion(config: Config, metric: str, cells: pl.DataFrame, basis: Basis) -> float | None:
    """Pearson's chi-square per degree of freedom between each key's settled buckets, if it is far above 1."""
    family = family_of(config.metrics[metric])
    if basis.open_us is not None:
        cells = cells.filter(pl.col("bucket") < basis.open_us)
    if cells["bucket"].n_unique() < 2:
        return None
    names = key_names(config, metric, cells)
    if names:
        cells = cells.filter(pl.col("n").sum().over(pl.struct(pl.selectors.by_name(*names))) >= 2 * _FEWEST)
    grouped = Grouped.of(cells, names)
    cells = grouped.in_order()
    rows, each = cells[ROW].to_numpy(), family.summarize(cells)
    if (terms := _pearson_terms(each, family.summarize(grouped.totals), rows, family.metric.sigma)) is None:
        return None
    squares, events = terms
    buckets = np.bincount(rows, minlength=len(grouped))
    judged = events >= _FEWEST * buckets
    chi_square, freedom = np.bincount(rows, squares, len(grouped))[judged].sum(), (buckets - 1)[judged].sum()
    beyond_chance = chi_square > freedom + 5 * np.sqrt(2 * freedom) + 10
    return float(chi_square / freedom) if freedom and chi_square > 2 * freedom and beyond_chance else None


def _pearson_terms(each: Summary, keys: Summary, rows: Groups, sigma: float | None) -> tuple[Array, Array] | None:
    """Each cell's squared residual over its variance under the model, and each key's number of (rarer) events."""
    if isinstance(each, Trials) and isinstance(keys, Trials):
        rate = ratio(keys.successes, keys.n, 0.0)[rows]
        squares = ratio((each.successes - each.n * rate) ** 2, each.n * rate * (1 - rate), 0.0)
        return squares, np.minimum(keys.successes, keys.failures)
    if isinstance(each, Arrivals) and isinstance(keys, Arrivals):
        expected = each.exposure * ratio(keys.events, keys.exposure, 0.0)[rows]
        return ratio((each.events - expected) ** 2, expected, 0.0), keys.events
    if isinstance(each, Counts) and isinstance(keys, Counts):
        expected = ratio(each.n, keys.n[rows], 0.0)[:, None] * keys.counts[rows]
        categories = keys.counts.shape[1]
        return ratio((each.counts - expected) ** 2, expected, 0.0).sum(axis=1) / (categories - 1), keys.n / categories
    if isinstance(each, Moments) and isinstance(keys, Moments) and each.mean.ndim == 1:
        within = ratio(np.bincount(rows, each.scatter, len(keys)), np.bincount(rows, each.n - 1, len(keys)), 0.0)
        variance = within[rows] if sigma is None else sigma**2
        return ratio(each.n * (each.mean - keys.mean[rows]) ** 2, variance, 0.0), keys.n
    return None
