"""Naive Bayes: a rate for a combination of fields, from ledgers that each know only some of them.

P(class | values) is proportional to (N_c + a_c) times, for each field, (N_cv + a_c) / (N_c + V a_c), where the field
has V values and a is the metric's Beta or Dirichlet prior. Under the pooled prior a value never seen changes nothing.
"""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.families import Summary
from posterity.families.arrays import Array
from posterity.families.summary import Counts, Trials
from posterity.inference.basis import Basis
from posterity.inference.beliefs import beliefs
from posterity.inference.grouping import ROW, roll_up
from posterity.inference.notes import notes_of
from posterity.inference.options import Options
from posterity.inference.reports import Report
from posterity.inference.selection import select
from posterity.ledger.ledger import Ledger

_MOST_ROWS = 1_000_000


def combine(ledger: Ledger, metrics: Sequence[str], options: Options) -> Report:
    """A row for each combination of the values in `options.where` and of all the values of the fields in `by`."""
    config, sources = ledger.config, _sources(ledger.config, metrics, [*options.where, *(options.by or [])])
    wanted, period = options.wanted, msgspec.structs.replace(options, where={}, by=None)
    selections = {metric: select(ledger, metric, period) for metric in dict.fromkeys([metrics[0], *sources.values()])}
    cells, basis = selections[metrics[0]]
    smoothing = _smoothing(basis)
    overall = beliefs(config, metrics[0], roll_up(cells, []), basis, pl.DataFrame(), comparing=True)
    rows, logs, support = pl.DataFrame(height=1), np.log(_by_class(overall.statistics) + smoothing), []
    for field, metric in sources.items():
        found = beliefs(
            config, metric, roll_up(selections[metric].cells, [field]), selections[metric].basis, comparing=True
        )
        values, place = _values(found.keys, field, wanted)
        if rows.height * len(values) > _MOST_ROWS:
            raise ConfigError(f"That is more than {_MOST_ROWS:,} combinations: name some values with where.")
        counts = np.concatenate([_by_class(found.statistics), np.zeros((1, len(smoothing)))])
        likelihoods = (counts[place] + smoothing) / (counts.sum(axis=0) + max(1, len(found)) * smoothing)
        logs = (logs[:, None] + np.log(likelihoods)).reshape(-1, len(smoothing))
        support.append(pl.Series(f"n_{field}", np.append(found.n, 0)[place]))
        part = pl.DataFrame([values, support[-1]])
        rows = rows.join(part, how="cross", maintain_order="left_right") if rows.width else part

    notes = notes_of(config, metrics[0], basis, int(overall.pending.sum()))
    notes.append("Naive Bayes takes the fields to act independently; fields that overlap are counted twice.")
    rows = pl.DataFrame([rows[name] for name in (*sources, *(column.name for column in support))])
    return Report(_with_shares(rows, logs, overall.family.components), basis, notes, [])


def _sources(config: Config, metrics: Sequence[str], fields: list[str]) -> dict[str, str]:
    """For each field, the first of the metrics that is keyed by it."""
    if not fields or not metrics:
        raise ConfigError("Name metrics and a combination of their fields, as in --where ad=a --where placement=top.")
    first = config.metric(metrics[0])
    if first.family not in ("bernoulli", "binomial", "categorical"):
        raise ConfigError(f"Naive Bayes is for bernoulli, binomial and categorical metrics, not {first.family}.")
    for metric in metrics:
        if config.metric(metric).definition() | {"by": []} != first.definition() | {"by": []}:
            raise ConfigError(f"{metrics[0]} and {metric} count different things: they may differ only in by.")
    known = {field: metric for metric in reversed(metrics) for field in config.metrics[metric].keys}
    if strays := [field for field in fields if field not in known]:
        raise ConfigError(
            f'"{strays[0]}" is not a key field of these metrics; they have {", ".join(sorted(known)) or "none"}.'
        )
    return {field: known[field] for field in fields}


def _smoothing(basis: Basis) -> Array:
    prior = basis.pending_prior or basis.prior
    if isinstance(prior, list):
        raise ConfigError("Naive Bayes smooths with one Beta or Dirichlet prior, not a mixture: give one with --prior.")
    return np.hstack(list(prior.values()))


def _by_class(seen: Summary) -> Array:
    counts = seen.as_counts() if isinstance(seen, Trials) else seen
    assert isinstance(counts, Counts)
    return counts.counts


def _values(keys: pl.DataFrame, field: str, where: Mapping[str, list[str | None]]) -> tuple[pl.Series, list[int]]:
    """The values asked for, and the position of each among the keys: -1 if it was never seen."""
    if field not in where:
        return keys[field], list(range(keys.height))
    values = pl.Series(field, where[field], pl.String)
    found = values.to_frame().join(
        keys.with_row_index(ROW), on=field, how="left", nulls_equal=True, maintain_order="left"
    )
    return values, found[ROW].cast(pl.Int64).fill_null(-1).to_list()


def _with_shares(rows: pl.DataFrame, logs: Array, categories: tuple[str, ...]) -> pl.DataFrame:
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    if not categories:
        return rows.with_columns(mean=shares[:, 0])
    rows = rows.join(pl.DataFrame({"category": categories}), how="cross", maintain_order="left_right")
    return rows.with_columns(mean=shares.ravel())
