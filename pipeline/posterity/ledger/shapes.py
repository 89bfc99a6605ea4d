"""The tables of a ledger. Each maps some key columns and a `bucket` (Int64 microseconds) to Int128 sums.

A metric's table has a String column per `by` field, and its family's statistics. If the metric awaits outcomes, it
also has `trials_started`, `start_ticks` and `start_squares`: the count, sum and sum of squares of its trials' start
times, in whole `start_tick_us` from the start of the bucket.

`$delays` counts, per metric that awaits outcomes, the outcomes in each band of delay: the first of a trial for
`bernoulli`, and otherwise all. `$clock` counts the accepted impressions (`outcome` 0) and their outcomes (`outcome` 1)
in each slot of `slot_us`, with the sum and sum of squares of their whole seconds from the slot's start. `slot` is that
start in microseconds. In both, `bucket` is the impression's.
"""

from typing import NamedTuple

import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.families import family_of
from posterity.ledger.grouping import sum_by

DELAYS = "$delays"
CLOCK = "$clock"
START_SUMS = ("trials_started", "start_ticks", "start_squares")
REPORT_COLUMNS = ("mean", "sd", "low", "high", "prior_share", "pending", "above")


class Shape(NamedTuple):
    keys: dict[str, pl.DataType]
    """`bucket` is the last."""
    sums: tuple[str, ...]

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema(self.keys | dict.fromkeys(self.sums, pl.Int128()))

    def total(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row per key and bucket, without those whose sums are all zero."""
        return sum_by(rows, list(self.keys), self.sums).filter(pl.any_horizontal(pl.col(self.sums) != 0))


def shapes_of(config: Config) -> dict[str, Shape]:
    whole, text = pl.Int64(), pl.String()
    shapes = {}
    for name, metric in config.metrics.items():
        family = family_of(metric)
        sums = (*family.statistics(*(pl.lit(0) for _ in family.inputs)), *(START_SUMS if metric.awaits_outcome else ()))
        if taken := [key for key in metric.keys if key in (*sums, *REPORT_COLUMNS, "bucket")]:
            raise ConfigError(
                f'In metrics.{name}: reports have a column "{taken[0]}" of their own, so give that key another name, '
                f'as in by = {{ {taken[0]}_key = "{taken[0]}" }}.'
            )
        shapes[name] = Shape(dict.fromkeys(metric.keys, text) | {"bucket": whole}, sums)
    shapes[DELAYS] = Shape({"metric": text, "band": whole, "bucket": whole}, ("n",))
    shapes[CLOCK] = Shape({"outcome": whole, "slot": whole, "bucket": whole}, ("n", "seconds", "squares"))
    return shapes
