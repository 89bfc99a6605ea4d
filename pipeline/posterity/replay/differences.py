"""The cells in which two ledgers differ."""

import polars as pl

from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import CLOCK


def differences(stored: Ledger, replayed: Ledger) -> pl.DataFrame:
    """A row for each statistic that differs, in the cells that the digest covers: metrics first."""
    found = []
    for name, changed in (replayed - stored).tables.items():
        if name == CLOCK:
            continue
        shape = stored.shapes[name]
        keys = list(shape.keys)
        cells = changed.join(stored.tables[name], on=keys, how="left", nulls_equal=True, suffix=":stored").sort(keys)
        labels = [f"{key}=" + pl.col(key).cast(pl.String).fill_null("") for key in keys[:-1]]
        bucket = pl.col("bucket").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(stored.config.timezone)
        rows = [
            cells.with_row_index("$cell")
            .filter(pl.col(statistic) != 0)
            .select(
                "$cell",
                metric=pl.lit(name),
                key=pl.concat_str(labels, separator=",") if labels else pl.lit(""),
                bucket=bucket.dt.to_string("%Y-%m-%dT%H:%M:%S%:z"),
                statistic=pl.lit(statistic),
                stored=pl.col(f"{statistic}:stored").fill_null(0),
                replayed=pl.col(f"{statistic}:stored").fill_null(0) + pl.col(statistic),
            )
            for statistic in shape.sums
        ]
        found.append(pl.concat(rows).sort("$cell", maintain_order=True).drop("$cell"))
    return pl.concat(found)
