"""The ledger at one moment, and which keys read differently from one moment to another."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import polars as pl

from posterity.inference.basis import EVERY_BUCKET, Basis, basis_of, stale_from
from posterity.inference.grouping import ROW
from posterity.ledger.ledger import Ledger
from posterity.web.messages import Partition
from posterity.web.sources import Update


@dataclass(eq=False)
class Snapshot:
    """Only `confirmed` ever changes, so any thread may read one."""

    id: str
    taken_at: datetime | None
    ledger: Ledger
    bases: Mapping[str, Basis]
    partitions: list[Partition]
    confirmed: float
    """When, on the monotonic clock, the source last had nothing newer."""

    @property
    def stale_seconds(self) -> float:
        return round(time.monotonic() - self.confirmed, 3)


class Changed(NamedTuple):
    keys: pl.DataFrame
    cells: pl.DataFrame
    """All the cells of those keys."""


def advanced(old: Snapshot | None, update: Update, confirmed: float) -> Snapshot:
    ledger = update.ledger if old is None or update.complete else _plus(old.ledger, update.ledger)
    bases = {metric: basis_of(ledger, metric) for metric in ledger.config.metrics}
    return Snapshot(update.id, update.taken_at, ledger, bases, update.partitions, confirmed)


def changed(old: Snapshot, new: Snapshot, updates: Sequence[Update], metric: str) -> Changed | None:
    """The keys that `updates` touched, or that a moved clock reads differently. None means: read them all again."""
    if any(update.complete for update in updates):
        return None
    config, cells = new.ledger.config, new.ledger.tables[metric]
    fields = list(config.metrics[metric].keys)
    stale_us = stale_from(config, metric, old.bases[metric], new.bases[metric])
    if not fields or stale_us == EVERY_BUCKET:
        return None
    parts = [update.ledger.tables[metric] for update in updates]
    parts += [] if stale_us is None else [cells.filter(pl.col("bucket") >= stale_us)]
    if sum(part.height for part in parts) > cells.height / 2:
        return None
    keys = pl.concat(part[fields] for part in parts).unique()
    theirs = cells.join(keys, on=fields, how="semi", nulls_equal=True)
    some_vanished = theirs[fields].n_unique() < keys.height
    return None if some_vanished else Changed(keys, theirs)


def _plus(ledger: Ledger, difference: Ledger) -> Ledger:
    """As `+`, but only the touched cells are grouped again, and the tallies are the difference's."""
    tables = dict(ledger.tables)
    for name, change in difference.tables.items():
        if change.height:
            shape, table = ledger.shapes[name], tables[name]
            touched = table.with_row_index(ROW).join(change, on=list(shape.keys), how="semi", nulls_equal=True)
            others = table.filter(pl.repeat(True, table.height, eager=True).scatter(touched[ROW], False))
            tables[name] = pl.concat([others, shape.total(pl.concat([touched.drop(ROW), change]))], rechunk=True)
    return replace(ledger, tables=tables, tallies=difference.tallies)
