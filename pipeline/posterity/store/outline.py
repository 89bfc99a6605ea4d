"""All that a basis needs of a metric's history, in a size that does not grow with it.

An outline is a ledger in which the metric's keys are all null, and its settled buckets are summed into one.
"""

import polars as pl

from posterity.config import Config
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import DELAYS
from posterity.store.cells import Table
from posterity.store.session import Session


def outline_of(ledger: Ledger, metric: str, before: Ledger | None = None, open_us: int | None = None) -> Ledger:
    """Of a ledger, added to an outline from `before`, with the buckets that precede `open_us` as one."""
    keys = ledger.config.metrics[metric].keys
    cells, delays = ledger.tables[metric], ledger.tables[DELAYS].filter(metric=metric)
    tables = {metric: cells.with_columns(pl.lit(None, pl.String).alias(key) for key in keys), DELAYS: delays}
    for name, rows in tables.items():
        rows = rows if before is None else pl.concat([before.tables[name], rows], how="diagonal")
        if open_us is not None:
            bucket = pl.col("bucket")
            rows = rows.with_columns(bucket=pl.when(bucket < open_us).then(bucket.min()).otherwise(bucket))
        tables[name] = ledger.shapes[name].total(rows)
    return Ledger.of(ledger.config, tables)


def read_outline(session: Session, config: Config, table: Table, delays: Table) -> Ledger:
    """From all of a metric's cells, bucket by bucket."""
    tables = {table.name: table.visible.by_bucket(session), DELAYS: delays.visible.read(session)}
    return outline_of(Ledger.of(config, tables), table.name)
