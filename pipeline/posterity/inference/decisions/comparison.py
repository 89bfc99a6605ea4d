"""Keys ranked by the probability of being best, and measured against a baseline."""

from typing import NamedTuple

import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families import Distribution
from posterity.families.arrays import Array, Mask
from posterity.inference.basis import Basis
from posterity.inference.decisions.contest import contest
from posterity.inference.decisions.entrants import Entrants, entrants_of
from posterity.inference.decisions.indices import Indices, numbered
from posterity.inference.decisions.lift import lift_quantiles
from posterity.inference.decisions.naming import key_columns
from posterity.inference.decisions.requests import CompareRequest, Key
from posterity.inference.estimates import optional_columns
from posterity.inference.evidence import factor_columns, prior_column
from posterity.inference.options import Options
from posterity.ledger.ledger import Ledger


class Comparison(NamedTuple):
    frame: pl.DataFrame
    """Group by group, best first."""
    notes: list[str]


def compare(
    ledger: Ledger,
    metric: str,
    request: CompareRequest | None = None,
    options: Options | None = None,
    basis: Basis | None = None,
) -> Comparison:
    """A row for each key, or for each component of each key. Whatever does not exist is null."""
    request, options = request or CompareRequest(), options or Options()
    entrants = entrants_of(ledger, metric, request, options, basis)
    found, notes, family = entrants.compared, entrants.notes, entrants.compared.family
    sign = 1 if (request.better or family.metric.better) == "higher" else -1
    width = len(family.components) or 1
    key = np.repeat(np.arange(len(found)), width)
    labels, groups = found.keys[key], numbered(found.keys, request.groups)[key] * width + np.arange(len(key)) % width
    if family.component_column:
        labels = labels.with_columns(pl.Series(family.component_column, family.components * len(found), pl.String))
    scores, comparable = found.posterior.score(), entrants.comparable[key]
    if family.metric.family == "lognormal":
        notes.append("mean, low and high describe exp(mu + variance / 2); mean is its median, and loss is in its log.")
    if sign < 0:
        notes.append("Lower is better.")

    p_best, loss = np.full((2, len(key)), np.nan)
    if comparable.any():
        contestants = scores.unbounded() if family.metric.family == "lognormal" else scores
        p_best[comparable], loss[comparable] = contest(contestants[comparable], groups[comparable], sign)
    rows = _shown(groups, p_best, sign * entrants.compared.posterior.marginal().mean(), request.limit)
    if len(rows) < len(key):
        notes.append(f"These are the best {len(rows):,} rows of {len(key):,}.")
    shown = entrants.reported.posterior.score()[rows]
    low, high = shown.interval(options.level)
    mean = shown.quantile(0.5) if family.metric.family == "lognormal" else shown.mean()
    numbers = {"n": found.n[key[rows]], "mean": mean, "low": low, "high": high}
    columns = _series(numbers | {"p_best": p_best[rows], "expected_loss": loss[rows]})
    columns += _series(_asked_for(entrants, rows, width, options))
    if request.baseline is not None:
        baselines = _baselines(entrants, request.baseline, key, groups)[rows]
        paired = comparable[rows] & (baselines >= 0) & comparable[baselines] & (baselines != rows)
        columns += _series(_lifts(scores, rows, baselines, paired, sign, options.level))
        columns += factor_columns(_log_bayes_factors(entrants, key[rows], key[baselines], paired))
        columns.append(prior_column(found[key[rows]], entrants.basis).alias("prior"))
    if taken := {column.name for column in columns} & set(labels.columns):
        raise ConfigError(f'Comparisons have a column "{taken.pop()}" of their own, so give that key another name.')
    return Comparison(labels[rows].hstack(columns), notes)


def _series(numbers: dict[str, Array]) -> list[pl.Series]:
    return [pl.Series(name, values, nan_to_null=True) for name, values in numbers.items()]


def _asked_for(entrants: Entrants, rows: Indices, width: int, options: Options) -> dict[str, Array]:
    """A report's columns for `above` and `predict`, worked out only for the keys shown."""
    if options.above is None and options.predict is None:
        return {}
    keys, places = np.unique(rows // width, return_inverse=True)
    numbers = optional_columns(entrants.reported[keys], options.level, options.above, options.predict)
    return {name: values[places * width + rows % width] for name, values in numbers.items()}


def _shown(groups: Indices, p_best: Array, means: Array, limit: int | None) -> Indices:
    order = np.lexsort((-means, -p_best, groups))
    rank = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order if limit is None else order[rank < min(limit, len(order))]


def _baselines(entrants: Entrants, baseline: Key, key: Indices, groups: Indices) -> Indices:
    """For each row, that of its group's baseline, or -1."""
    keys, matches = entrants.compared.keys, np.ones(len(entrants.compared), dtype=np.bool_)
    for field, values in key_columns("baseline", [baseline], entrants.arms).items():
        matches &= keys[field].eq_missing(pl.Series(values, dtype=pl.String)).to_numpy()
    if not matches.any():
        raise ConfigError(f"baseline is {str(baseline)[:80]}, which is not among the keys compared.")
    rows = np.full(groups.max() + 1, -1)
    rows[groups[matches[key]]] = np.flatnonzero(matches[key])
    return rows[groups]


def _lifts(
    scores: Distribution, rows: Indices, baselines: Indices, paired: Mask, sign: int, level: float
) -> dict[str, Array]:
    columns = np.full((4, len(rows)), np.nan)
    if count := int(paired.sum()):
        own, other = scores[rows[paired]], scores[baselines[paired]]
        columns[0, paired] = contest(own.followed_by(other), np.tile(np.arange(count), 2), sign).p_best[:count]
        columns[1:, paired] = lift_quantiles(own, other, [0.5, (1 - level) / 2, (1 + level) / 2])
    return dict(zip(["p_better", "lift", "lift_low", "lift_high"], columns, strict=True))


def _log_bayes_factors(entrants: Entrants, keys: Indices, baselines: Indices, paired: Mask) -> Array:
    """How much better a key's data were foreseen by the prior than by the baseline's posterior."""
    found, logs = entrants.compared, np.full(len(keys), np.nan)
    if paired.any() and found.family.metric.drift is None:
        prior, seen, others = found.prior[keys[paired]], found.statistics[keys[paired]], baselines[paired]
        logs[paired] = prior.relative_evidence(seen) - prior.update(found.statistics[others]).relative_evidence(seen)
    return logs
