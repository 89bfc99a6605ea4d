"""Events set aside, as the entries that `posterity records` lists."""

import polars as pl

from posterity.ledger.layout import FAULT_BASE, Layout, Reading
from posterity.ledger.skipping import unusable
from posterity.store.cursor import KEPT_SCHEMA


def set_aside(
    layout: Layout, rejected: pl.DataFrame, events: pl.DataFrame, late: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The rejected and late rows, and the events that have an unusable value. Each keeps its `origin` and `offset`."""
    entries = [_entries(rejected, "rejected", pl.col("content"))] if rejected.height else []
    if layout.values and (skipped := unusable(layout, events)).height:
        entries.append(_entries(skipped, "skipped", _mapped_values(layout)))
    if late is not None and late.height:
        late = late.with_columns(reason=pl.lit("its impression is no newer than something forgotten"))
        entries.append(_entries(late, "late", _mapped_values(layout)))
    return pl.concat(entries) if entries else KEPT_SCHEMA.to_frame()


def _entries(rows: pl.DataFrame, kind: str, content: pl.Expr) -> pl.DataFrame:
    item = pl.int_range(pl.len()).over("origin", "offset", "reason")
    return rows.with_columns(kind=pl.lit(kind), item=item, content=content).select(KEPT_SCHEMA.names())


def _mapped_values(layout: Layout) -> pl.Expr:
    """JSON of what is known of an event once it is decoded: the record itself is at its origin and offset."""
    values = {reading.field: pl.lit(None, pl.String) for reading in layout.values}
    for reading, column in layout.values.items():
        usable = (pl.col("source") == reading.source) & (pl.col(column) < FAULT_BASE)
        values[reading.field] = pl.when(usable).then(_as_text(column, reading)).otherwise(values[reading.field])
    fields = {field: pl.col(column).cast(pl.String) for field, column in layout.keys.items()} | values
    known = {
        "event": pl.lit(pl.Series(list(layout.sources))).gather("source"),
        "time": pl.col("time").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"),
    }
    if fields:
        known["fields"] = pl.struct(value.alias(field) for field, value in fields.items())
    return pl.struct(value.alias(name) for name, value in known.items()).struct.json_encode().cast(pl.Binary)


def _as_text(column: str, reading: Reading) -> pl.Expr:
    if reading.kind == "label":
        labels = pl.Series([str(category) for category in reading.categories])
        return pl.lit(labels).gather(pl.col(column).cast(pl.UInt32, strict=False))
    digits = pl.col(column).abs().cast(pl.String).str.zfill(reading.decimals + 1)
    if reading.decimals:
        digits = digits.str.replace(rf"(\d{{{reading.decimals}}})$", ".$1").str.replace(r"\.?0*$", "")
    return pl.when(pl.col(column) < 0).then("-" + digits).otherwise(digits)
