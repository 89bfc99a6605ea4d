"""Bayes factors. Each is null under an improper prior, and stands beside the prior on which it depends."""

from collections.abc import Sequence

import msgspec
import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families.arrays import Array
from posterity.inference.basis import Basis, Prior
from posterity.inference.beliefs import Beliefs, beliefs, priors_of
from posterity.inference.grouping import key_names
from posterity.inference.notes import notes_of, show_prior
from posterity.inference.options import Options
from posterity.inference.reports import Report
from posterity.inference.selection import asked_keys, select
from posterity.ledger.ledger import Ledger


def between_priors(ledger: Ledger, metric: str, against: str | Prior, options: Options | None = None) -> Report:
    """For each key, the evidence for the prior in force over that for another."""
    options = options or Options()
    found, basis = _found(ledger, metric, options)
    other = select(ledger, metric, msgspec.structs.replace(options, prior=against)).basis
    rival = priors_of(found.family, found.keys, other)
    logs = found.prior.relative_evidence(found.statistics) - rival.relative_evidence(found.statistics)
    rows = _rows(found, logs, prior_column(found, basis), prior_column(found, other))
    return _with_remarks(ledger, metric, rows, found, [basis, other], logs)


def against_null(ledger: Ledger, metric: str, value: float | Sequence[float], options: Options | None = None) -> Report:
    """For each key, the evidence that its rate or mean is drawn from the prior over that it is exactly `value`."""
    found, basis = _found(ledger, metric, options or Options())
    wanted = len(found.family.components) or 1
    if np.size(value) != wanted or not np.isfinite(value).all():
        numbers = f"a number for each of {', '.join(found.family.components)}" if wanted > 1 else "one finite number"
        raise ConfigError(f"The point null for {metric} must be {numbers}, not {value}.")
    point = np.ravel(value) if wanted > 1 else np.ravel(value)[0]
    logs = found.prior.relative_evidence(found.statistics) - found.prior.relative_likelihood(found.statistics, point)
    against = pl.repeat(f"exactly {show_prior(point.tolist())}", len(found), eager=True)
    rows = _rows(found, logs, prior_column(found, basis), against)
    return _with_remarks(ledger, metric, rows, found, [basis], logs)


def keys_differ(ledger: Ledger, metric: str, options: Options | None = None) -> Report:
    """One row: the evidence that each key drew its own rate from the prior over that they all share one draw."""
    found, basis = _found(ledger, metric, options or Options(), comparing=True)
    if len(found) < 2:
        raise ConfigError(
            f"Whether keys differ takes two or more, and there are {len(found)}: try --null or --against."
        )
    prior = found.family.parse_prior(basis.prior)
    logs = found.prior.log_evidence(found.statistics).sum() - prior.log_evidence(found.statistics.total())
    rows = pl.DataFrame({"keys": len(found), "n": found.n.sum()})
    rows = rows.with_columns(
        *factor_columns(logs), prior=pl.lit(show_prior(basis.prior)), against=pl.lit("all the same")
    )
    return _with_remarks(ledger, metric, rows, found, [basis], logs)


def _found(ledger: Ledger, metric: str, options: Options, comparing: bool = False) -> tuple[Beliefs, Basis]:
    if ledger.config.metric(metric).drift is not None:
        raise ConfigError(f"These Bayes factors are for a fixed mean, and {metric} has drift: score it with backtest.")
    cells, basis = select(ledger, metric, options)
    keys = asked_keys(key_names(ledger.config, metric, cells), options)
    return beliefs(ledger.config, metric, cells, basis, keys, comparing=comparing), basis


def _rows(found: Beliefs, logs: Array, prior: pl.Series, against: pl.Series) -> pl.DataFrame:
    """A key field that has the name of a result gets `key_` in front."""
    results = [pl.Series("n", found.n), *factor_columns(logs), prior.alias("prior"), against.alias("against")]
    keys = found.keys
    for result in results:
        name = result.name
        while name in keys.columns:
            name = f"key_{name}"
        keys = keys.rename({result.name: name}, strict=False)
    return pl.DataFrame([*keys, *results])


def factor_columns(logs: Array) -> list[pl.Series]:
    """The log Bayes factors and the factors themselves, null where there is none."""
    column = pl.Series("log_bayes_factor", logs, nan_to_null=True)
    return [column, column.exp().alias("bayes_factor")]


def prior_column(found: Beliefs, basis: Basis) -> pl.Series:
    """The text of each key's prior."""
    overall, by = show_prior(basis.prior), found.family.metric.prior_by
    if not basis.groups or not set(by) <= set(found.keys.columns):
        return pl.repeat(overall, len(found), eager=True)
    texts = {group.values: show_prior(group.prior) for group in basis.groups}
    values = found.keys.select(pl.selectors.by_name(*by)).iter_rows()
    return pl.Series([texts.get(group, overall) for group in values], dtype=pl.String)


def _with_remarks(
    ledger: Ledger, metric: str, rows: pl.DataFrame, found: Beliefs, bases: list[Basis], logs: Array
) -> Report:
    notes, warnings = notes_of(ledger.config, metric, bases[0], int(found.pending.sum())), []
    if np.isnan(logs).any():
        warnings.append("There is no Bayes factor under an improper prior: give a proper one with --prior.")
    elif len(logs) > 1:
        notes.append(f"Over all {len(logs):,} keys, the log Bayes factor is {logs.sum():.6g}.")
    if any(basis.source in ("pooled", "empirical") for basis in bases):
        warnings.append("The prior was taken from these same data. For a strict test, state one with --prior.")
    return Report(rows, bases[0], notes, warnings)
