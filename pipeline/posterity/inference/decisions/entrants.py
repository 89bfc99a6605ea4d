"""The keys that a comparison is about, and the posteriors by which they are compared."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families.arrays import Mask
from posterity.inference.basis import Basis
from posterity.inference.beliefs import Beliefs, beliefs, beliefs_of, priors_of
from posterity.inference.decisions.borrowing import borrowing
from posterity.inference.decisions.indices import numbered
from posterity.inference.decisions.naming import key_columns
from posterity.inference.decisions.requests import CompareRequest
from posterity.inference.grouping import ROW, Grouped, roll_up
from posterity.inference.notes import notes_of
from posterity.inference.options import Options
from posterity.inference.selection import asked_keys, check_fields, select
from posterity.ledger.ledger import Ledger


class Entrants(NamedTuple):
    reported: Beliefs
    """As a report has them."""
    compared: Beliefs
    comparable: Mask
    arms: list[str]
    """The key fields that tell the keys of one group apart."""
    basis: Basis
    notes: list[str]


def entrants_of(
    ledger: Ledger, metric: str, request: CompareRequest, options: Options, basis: Basis | None
) -> Entrants:
    config, strata = ledger.config, [field for field in request.within if field != "bucket"]
    check_fields(ledger, metric, "groups", request.groups)
    check_fields(ledger, metric, "within", strata)
    by = config.metric(metric).keys if options.by is None else options.by
    arms = [field for field in by if field not in (*request.groups, *strata)]
    if not arms:
        raise ConfigError(f"by leaves no key field of {metric} to compare, apart from groups and strata.")
    names = [*request.groups, *arms]
    cells, basis = select(ledger, metric, msgspec.structs.replace(options, by=names + strata), basis)
    totals = roll_up(cells, names) if strata else cells
    keys = _listed(request, arms, totals)
    keys = asked_keys(names, options) if keys is None else keys
    compared = beliefs(config, metric, totals, basis, keys, comparing=True)
    reported = beliefs(config, metric, totals, basis, keys) if compared.pending.any() else compared
    notes = notes_of(config, metric, basis, int(compared.pending.sum()))
    linked = np.ones(len(compared), dtype=np.bool_)
    if request.within and compared.n.any():
        cells = cells.join(compared.keys, on=names, how="semi", nulls_equal=True)
        compared, linked = _stratified(ledger, metric, request, cells, basis, compared)
        reported = compared
        notes.append(f"Estimates are adjusted to the overall mix of {', '.join(request.within)}: an approximation.")
        if not linked.all():
            notes.append(f"Not compared: {(~linked).sum():,} keys that share no stratum with the main body of keys.")
    if lacking := (~compared.posterior.proper()).sum():
        everything = Grouped.of(ledger.tables[metric], [], pl.DataFrame())
        total = beliefs_of(config, metric, compared.family, everything, basis, comparing=True).statistics
        posterior = borrowing(compared.family, compared.posterior, compared.statistics, total)
        compared = replace(compared, posterior=posterior)
        how = "are compared with the spread of all keys" if posterior.proper().any() else "cannot be compared"
        notes.append(f"{lacking:,} keys have too little data for a posterior of their own, and {how}.")
    return Entrants(reported, compared, linked & compared.posterior.proper(), arms, basis, notes)


def _listed(request: CompareRequest, arms: list[str], cells: pl.DataFrame) -> pl.DataFrame | None:
    """The request's keys and its baseline, in every group."""
    if request.keys is None:
        return None
    schema = dict.fromkeys(arms, pl.String)
    keys = pl.DataFrame(key_columns("keys", request.keys, arms), schema)
    if request.baseline is not None:
        keys = pl.concat([keys, pl.DataFrame(key_columns("baseline", [request.baseline], arms), schema)])
    keys = keys.unique()
    if request.groups:
        groups = cells.select(pl.selectors.by_name(request.groups)).unique()
        present = groups.join(keys, how="cross") if groups.height * keys.height <= 10**6 else cells
        keys = present.join(keys, on=arms, how="semi", nulls_equal=True).select(*request.groups, *arms).unique()
    return keys.sort(pl.all(), nulls_last=True)


def _stratified(
    ledger: Ledger, metric: str, request: CompareRequest, cells: pl.DataFrame, basis: Basis, whole: Beliefs
) -> tuple[Beliefs, Mask]:
    from posterity.inference.decisions.strata import standardized

    if whole.family.metric.drift is not None:
        raise ConfigError("within cannot be used for a metric with drift, whose levels are filtered key by key.")
    names = whole.keys.columns
    grouped = Grouped.of(cells, [*names, *request.within])
    seen = beliefs_of(ledger.config, metric, whole.family, grouped, basis, comparing=True).statistics
    placed = grouped.keys.join(whole.keys.with_row_index(ROW), on=names, nulls_equal=True, maintain_order="left")
    key, stratum = placed[ROW].to_numpy().astype(np.intp), numbered(placed, request.within)
    parts, owners, linked = [], [], np.ones(len(whole), dtype=np.bool_)
    for rows in np.split(np.arange(len(key)), np.flatnonzero(np.diff(numbered(placed, request.groups))) + 1):
        members, position = np.unique(key[rows], return_inverse=True)
        part, linked[members] = standardized(seen[rows], position, np.unique(stratum[rows], return_inverse=True)[1])
        parts.append(part)
        owners.append(members)
    statistics = parts[0].followed_by(*parts[1:]).pooled(np.concatenate(owners), len(whole))
    posterior = priors_of(whole.family, whole.keys, basis, whole.pending > 0).update(statistics)
    return replace(whole, posterior=posterior, statistics=statistics), linked
