"""Scores for predicting each bucket from the earlier ones, by which to choose a prior or a half-life."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.families import Distribution, Summary
from posterity.families.arrays import Array, ratio
from posterity.families.summary import Arrivals, Counts, Moments, Trials, Waits
from posterity.inference.foresight import Foresight, foresee
from posterity.inference.options import Options, parse_prior
from posterity.inference.selection import select
from posterity.ledger.ledger import Ledger

_BINS = 10


class Backtest(NamedTuple):
    scores: pl.DataFrame
    """For each half-life, a row for `known` keys, for `new` ones and for `all`."""
    calibration: pl.DataFrame
    """For each half-life, what was predicted and what was observed, in up to ten bands of the prediction."""


def backtest(ledger: Ledger, metric: str, options: Options | None = None, half_lives: Sequence[str] = ()) -> Backtest:
    """Only settled cells take part. `half_lives` are tried in place of the config's; "none" forgets nothing."""
    options = options or Options()
    cells, _ = select(ledger, metric, msgspec.structs.replace(options, settled=True))
    if (buckets := cells["bucket"].n_unique()) < 2:
        raise ConfigError(
            f"A backtest needs two or more settled buckets of {ledger.config.bucket}, and there are {buckets}."
        )
    prior = None if options.prior is None else parse_prior(options.prior)
    scores, bands = [], []
    for half_life in half_lives or [ledger.config.metrics[metric].half_life or "none"]:
        config = _with_half_life(ledger.config, metric, half_life)
        rows = _scored(foresee(config, metric, cells, ledger.tables[metric], prior), options.level)
        label = pl.lit(half_life).alias("half_life")
        parts = {"known": rows.filter(~pl.col("is_new")), "new": rows.filter("is_new"), "all": rows}
        scores += [_summary(part).select(label, pl.lit(name).alias("keys"), pl.all()) for name, part in parts.items()]
        bands.append(_calibration(rows).select(label, pl.all()))
    return Backtest(pl.concat(scores), pl.concat(bands))


def _with_half_life(config: Config, metric: str, half_life: str) -> Config:
    try:
        settings = msgspec.structs.replace(config.metrics[metric], half_life=None if half_life == "none" else half_life)
    except ValueError as error:
        raise ConfigError(f"{error}.") from None
    return msgspec.structs.replace(config, metrics=config.metrics | {metric: settings})


def _scored(foreseen: Foresight, level: float) -> pl.DataFrame:
    """A row for each cell, or for each component of each. Cells foreseen by an improper belief are left out."""
    belief, seen, width = foreseen.belief, foreseen.seen, len(foreseen.family.components) or 1
    size, total = _size_and_total(seen)
    size, evidence = np.repeat(size, width), np.repeat(belief.log_evidence(seen), width) / width
    predictive = belief.predictive(size)  # type: ignore[arg-type]
    predicted, loss = predictive.mean(), -evidence
    if isinstance(seen, Trials | Counts):
        share = belief.marginal().mean()
        loss = -total * np.log(share) - (size - total) * np.log1p(-share) * isinstance(seen, Trials)
    columns = {
        "is_new": np.repeat(foreseen.is_new, width),
        "cells": np.full(len(size), 1 / width),
        "n": np.repeat(seen.n, width) / width,
        "size": size,
        "predicted": predicted,
        "observed": total,
        "loss": loss,
        "log_evidence": evidence,
        "covered": _covered(predictive, total, level),
    }
    return pl.DataFrame(columns, nan_to_null=True).filter(pl.col("log_evidence").is_not_null(), pl.col("size") > 0)


def _size_and_total(seen: Summary) -> tuple[Array, Array]:
    """What a predictive distribution is asked about, and what it is to predict."""
    if isinstance(seen, Trials):
        return seen.n, seen.successes
    if isinstance(seen, Counts):
        return seen.n, seen.counts.ravel()
    if isinstance(seen, Waits):
        return seen.events, seen.exposure
    if isinstance(seen, Arrivals):
        return seen.exposure, seen.events
    if isinstance(seen, Moments):
        return seen.n, (seen.mean.T * seen.n).T.ravel()
    return seen.n, np.full(len(seen), np.nan)


def _covered(predictive: Distribution, total: Array, level: float) -> Array:
    """Whether the interval held the total. A count on its edge is partly inside, so that `level` is the target."""
    tail, upper = (1 - level) / 2, predictive.cdf(total)
    lower = upper - np.exp(predictive.log_pdf(total)) if predictive.discrete else upper
    inside = np.where(np.isnan(upper), np.nan, (tail <= upper) & (upper <= 1 - tail))
    overlap = np.clip(upper, tail, 1 - tail) - np.clip(lower, tail, 1 - tail)
    return np.where(upper > lower, ratio(overlap, upper - lower), inside)


def _summary(rows: pl.DataFrame) -> pl.DataFrame:
    bands = _calibration(rows)
    error = ((pl.col("observed") - pl.col("predicted")).abs() * pl.col("n")).sum() / pl.col("n").sum()
    sums = {name: float(np.nansum(rows[name].to_numpy())) for name in ("cells", "n", "loss", "log_evidence")}
    means = _calibration(rows, 1)
    values = {
        "log_loss": sums["loss"] / sums["n"] if sums["n"] else None,
        "log_evidence": sums["log_evidence"] if rows.height else None,
        "predicted": means["predicted"].first(),
        "observed": means["observed"].first(),
        "calibration_error": bands.select(error.fill_nan(None)).item(),
        "coverage": rows["covered"].mean(),
    }
    counts = pl.DataFrame({"cells": round(sums["cells"]), "n": round(sums["n"])})
    return counts.with_columns(pl.lit(value, pl.Float64).alias(name) for name, value in values.items())


def _calibration(rows: pl.DataFrame, bins: int = _BINS) -> pl.DataFrame:
    """Bands of about equal size, in which equal predictions stay together."""
    size, predicted, observed = rows.select("size", "predicted", "observed").drop_nulls().to_numpy().T
    _, rank = np.unique(predicted / size, return_inverse=True)
    sizes = np.bincount(rank, size)
    band = np.unique((bins * (np.cumsum(sizes) - sizes / 2)) // sizes.sum(), return_inverse=True)[1][rank]
    n, predicted, observed = (np.bincount(band, values).astype(float) for values in (size, predicted, observed))
    return pl.DataFrame({"n": n, "predicted": predicted / n, "observed": observed / n})
