"""A report: the rows that some options ask for, and what to say about them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from posterity.inference.basis import Basis
from posterity.inference.beliefs import beliefs
from posterity.inference.estimates import describe, history
from posterity.inference.grouping import key_names
from posterity.inference.notes import notes_of
from posterity.inference.options import Options
from posterity.inference.selection import asked_keys, select
from posterity.inference.warnings import warnings_of
from posterity.ledger.ledger import Ledger


class Report(NamedTuple):
    frame: pl.DataFrame
    basis: Basis
    notes: list[str]
    warnings: list[str]


def report(
    ledger: Ledger, metric: str, options: Options | None = None, basis: Basis | None = None, *, most: int | None = None
) -> Report:
    """A row for each key, sorted; or only for the `most` keys with the most observations, largest first."""
    config, options = ledger.config, options or Options()
    cells, basis = select(ledger, metric, options, basis)
    found = beliefs(config, metric, cells, basis, asked_keys(key_names(config, metric, cells), options))
    notes = notes_of(config, metric, basis, int(found.pending.sum())) + _unmatched(cells, options)
    shares = pl.DataFrame({"n": found.n, "prior_share": found.prior_share.min(axis=1)}, nan_to_null=True)
    warnings = warnings_of(config, metric, cells, basis, shares) + skipped_warnings(ledger, metric)
    if most is not None and len(found) > most:
        notes.append(f"These are the {most:,} keys with the most observations, of {len(found):,}.")
        found = found[np.argsort(-found.n, kind="stable")[:most]]
    return Report(describe(found, options.level, above=options.above, predict=options.predict), basis, notes, warnings)


def report_history(ledger: Ledger, metric: str, options: Options | None = None) -> Report:
    """A row for each key and bucket, whose start is a time in the config's zone."""
    config, options = ledger.config, options or Options()
    cells, basis = select(ledger, metric, options)
    frame = history(config, metric, cells, basis, options.level, above=options.above, predict=options.predict)
    frame = frame.with_columns(pl.col("bucket").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(config.timezone))
    pending = int(frame["pending"].sum()) * cells.height // max(1, frame.height)
    notes = notes_of(config, metric, basis, pending) + _unmatched(cells, options)
    return Report(frame, basis, notes, skipped_warnings(ledger, metric))


def _unmatched(cells: pl.DataFrame, options: Options) -> list[str]:
    filters = [name for name in ("where", "since", "until", "settled") if getattr(options, name)]
    return [f"No observations match {' and '.join(filters)}."] if filters and cells.is_empty() else []


def skipped_warnings(ledger: Ledger, metric: str) -> list[str]:
    prefix = f"skipped:{metric}:"
    counts = {
        name.removeprefix(prefix): n for name, n in sorted(ledger.tallies.items()) if name.startswith(prefix) and n
    }
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
    return [f"Observations were skipped: {reasons}."] if counts else []
