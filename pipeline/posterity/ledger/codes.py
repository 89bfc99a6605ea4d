"""Ledgers whose keys are this process's codes, which are smaller than text and add up without hashing.

Such a ledger adds only to others like it. Spell it before it is shown, stored or sent.
"""

from dataclasses import replace

import polars as pl

from posterity.ledger.layout import KEY
from posterity.ledger.ledger import Ledger


def coded(ledger: Ledger) -> Ledger:
    return _with_keys(ledger, KEY)


def spelled(ledger: Ledger) -> Ledger:
    return _with_keys(ledger, pl.String())


def _with_keys(ledger: Ledger, kind: pl.DataType) -> Ledger:
    tables = dict(ledger.tables)
    for name, metric in ledger.config.metrics.items():
        tables[name] = pl.DataFrame([each.cast(kind) if each.name in metric.keys else each for each in tables[name]])
    return replace(ledger, tables=tables)
