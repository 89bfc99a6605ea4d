"""Counting rule 7: a value that cannot be used costs one metric its observation."""

import polars as pl

from posterity.ledger.layout import FAULT_BASE, Fault, Layout

_REASONS = pl.Series([fault.reason for fault in Fault])


def input_columns(layout: Layout, name: str) -> dict[str, pl.Expr]:
    """The family's inputs as `input:N`, from an event's columns. An outcome that stands for itself is a 1."""
    columns = {}
    for number, value in enumerate(layout.families[name].inputs):
        if value.field is not None:
            columns[f"input:{number}"] = pl.col(layout.values[layout.reading(layout.metrics[name], value)])
        else:
            columns[f"input:{number}"] = pl.lit(1 if value.constant is None else value.constant, pl.Int128)
    return columns


def skip_reason(layout: Layout, name: str) -> pl.Expr:
    """Why the observation in the `input:N` columns is skipped, or null."""
    values = [pl.col(column) for column in input_columns(layout, name)]
    faults = [pl.lit(_REASONS).gather((value - FAULT_BASE).cast(pl.UInt8, strict=False)) for value in values]
    impossible = layout.families[name].impossible(*values)
    return pl.coalesce(*faults, *(pl.when(rows).then(pl.lit(reason)) for reason, rows in impossible.items()))


def is_skipped(layout: Layout, name: str) -> pl.Expr:
    """Whether `skip_reason` has anything to say, which is much quicker to find."""
    values = [pl.col(column) for column in input_columns(layout, name)]
    return pl.any_horizontal(*(v >= FAULT_BASE for v in values), *layout.families[name].impossible(*values).values())


def unusable(layout: Layout, events: pl.DataFrame) -> pl.DataFrame:
    """The events whose own values some metric must skip, once for each such metric, with the `reason`."""
    found = [events.clear().with_columns(reason=pl.lit(""))]
    for name, metric in layout.metrics.items():
        inputs = layout.families[name].inputs
        for source in {layout.reading(metric, value).source for value in inputs if value.field is not None}:
            rows = events.lazy().filter(pl.col("source") == source).with_columns(**input_columns(layout, name))
            if source == 0 and name in layout.wheres:
                rows = rows.filter(layout.wheres[name])
            if metric.awaits_outcome:  # only the impression's total can be impossible
                rows = rows.filter(pl.any_horizontal(pl.col("^input:.*$") >= FAULT_BASE))
            rows = rows.filter(is_skipped(layout, name))
            found.append(rows.select(*events.columns, reason=f"{name}: " + skip_reason(layout, name)).collect())
    return pl.concat(found)
