"""The reading commands as functions. Each takes a report's options by name, and gives a Polars frame."""

import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import msgspec
import numpy as np
import polars as pl

from posterity.api.posterior import Posterior
from posterity.errors import ConfigError
from posterity.events.text import scalar_text
from posterity.inference import backtest as backtesting
from posterity.inference import combining, reports
from posterity.inference.basis import Prior
from posterity.inference.beliefs import beliefs
from posterity.inference.evidence import against_null, between_priors, keys_differ
from posterity.inference.fitting import fit_table
from posterity.inference.grouping import key_names
from posterity.inference.options import Options
from posterity.inference.selection import asked_keys, select
from posterity.ledger.ledger import Ledger


def report(ledger: Ledger, metric: str, **options: Any) -> pl.DataFrame:
    """A row for each key. The options are by, where, since, until, settled, level, above, prior and predict."""
    return _frame(reports.report(ledger, metric, options_of(options)))


def history(ledger: Ledger, metric: str, **options: Any) -> pl.DataFrame:
    """A row for each key and bucket."""
    return _frame(reports.report_history(ledger, metric, options_of(options)))


def posteriors(ledger: Ledger, metric: str, **options: Any) -> dict[Any, Posterior]:
    """Each key's posterior, corrected for delay. A key is its one field's value, or else a tuple."""
    asked = options_of(options)
    cells, basis = select(ledger, metric, asked)
    found = beliefs(ledger.config, metric, cells, basis, asked_keys(key_names(ledger.config, metric, cells), asked))
    keys = found.keys.rows() if found.keys.width else [()]
    return {
        key[0] if len(key) == 1 else key: Posterior(found.family, found.posterior[row]) for row, key in enumerate(keys)
    }


def fit(ledger: Ledger, metric: str, **options: Any) -> pl.DataFrame:
    """The empirical Bayes prior: one row, or one for each `prior_by` group."""
    selection = select(ledger, metric, options_of(options | {"prior": "pooled"}))
    return pl.DataFrame(fit_table(ledger.config, metric, *selection), infer_schema_length=None)


def evidence(
    ledger: Ledger,
    metric: str,
    *,
    against: str | Prior | None = None,
    null: float | Sequence[float] | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Bayes factors for the prior: `against` another, against a point `null`, or else against all keys being alike."""
    if against is not None and null is not None:
        raise ConfigError("Give against or null, not both.")
    if against is not None:
        return _frame(between_priors(ledger, metric, against, options_of(options)))
    if null is not None:
        return _frame(against_null(ledger, metric, null, options_of(options)))
    return _frame(keys_differ(ledger, metric, options_of(options)))


def combine(ledger: Ledger, metrics: str | Sequence[str], **options: Any) -> pl.DataFrame:
    """By naive Bayes, the rate for the values in `where` and for every value of the fields in `by`."""
    return _frame(combining.combine(ledger, _listed(metrics), options_of(options)))


def backtest(
    ledger: Ledger, metric: str, *, half_life: str | Sequence[str] = (), **options: Any
) -> backtesting.Backtest:
    """Two frames, `scores` and `calibration`, from predicting each bucket from the earlier ones."""
    return backtesting.backtest(ledger, metric, options_of(options), _listed(half_life))


def options_of(given: Mapping[str, Any]) -> Options:
    """Options from Python's own values: a date for a time, a number for a key, one field for a list of them."""
    options = {name: value.isoformat() if isinstance(value, date) else value for name, value in given.items()}
    if options.get("by") is not None:
        options["by"] = _listed(options["by"])
    if isinstance(where := options.get("where"), Mapping):
        options["where"] = {field: list(map(scalar_text, _listed(values))) for field, values in where.items()}
    try:
        return msgspec.convert(msgspec.to_builtins(options, enc_hook=lambda x: np.asarray(x).tolist()), Options)
    except (msgspec.ValidationError, TypeError) as error:
        raise ConfigError(f"{error}; the options are {', '.join(Options.__struct_fields__)}.") from None


def _listed(values: Any) -> list[Any]:
    return list(values) if hasattr(values, "__iter__") and not isinstance(values, str) else [values]


def _frame(result: reports.Report) -> pl.DataFrame:
    for text in [*result.basis.notes, *result.warnings]:
        warnings.warn(text, stacklevel=3)
    return result.frame
