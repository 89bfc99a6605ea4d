"""Cells by key, in an order that does not depend on the ledger's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from posterity.config import Config

ROW = "$row"
_SUMS = pl.col(pl.Int128)


def key_names(config: Config, metric: str, cells: pl.DataFrame) -> list[str]:
    """Those of the metric's key columns that the cells have, in their order."""
    return [name for name in cells.columns if name in config.metric(metric).keys]


def roll_up(cells: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The exact sums for each bucket and each value of some key columns."""
    return cells.group_by(pl.selectors.by_name(*names, "bucket")).agg(_SUMS.sum())


@dataclass(frozen=True)
class Grouped:
    keys: pl.DataFrame
    """It has no columns where there is one overall key."""
    totals: pl.DataFrame
    """The exact sums of each key."""
    cells: pl.DataFrame

    @classmethod
    def of(cls, cells: pl.DataFrame, names: Sequence[str], keys: pl.DataFrame | None = None) -> Self:
        """Every key in the cells, sorted; or exactly `keys`, whether they have cells or not."""
        columns = pl.selectors.by_name(*names)
        if not names:
            totals = cells.select(_SUMS.sum()).head(min(1, cells.height) if keys is None else 1)
            return cls(pl.DataFrame(height=totals.height), totals, cells)
        if keys is None:
            totals = cells.group_by(columns).agg(_SUMS.sum()).sort(columns, nulls_last=True)
        else:
            keys = keys.select(columns).cast({name: cells.schema[name] for name in names})
            cells = cells.join(keys, on=names, how="semi", nulls_equal=True)
            sums = cells.group_by(columns).agg(_SUMS.sum())
            totals = keys.join(sums, on=names, how="left", nulls_equal=True, maintain_order="left")
            totals = totals.with_columns(_SUMS.fill_null(0))
        return cls(totals.select(columns), totals.select(_SUMS), cells)

    def __len__(self) -> int:
        return self.totals.height

    def in_order(self, since_us: int | None = None) -> pl.DataFrame:
        """The cells by key and then by bucket, each with its key's position as `ROW`."""
        cells = self.cells if since_us is None else self.cells.filter(pl.col("bucket") >= since_us)
        if not self.keys.width:
            return cells.with_columns(pl.lit(0, pl.UInt32).alias(ROW)).sort("bucket")
        numbered = cells.join(self.keys.with_row_index(ROW), on=self.keys.columns, nulls_equal=True)
        return numbered.select(ROW, "bucket", _SUMS).sort(ROW, "bucket")
