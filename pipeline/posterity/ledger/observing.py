"""Counting rules 3 and 5: the observations that a metric draws from matched events."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from posterity.families.statistic import Input
from posterity.ledger.layout import FAULT_BASE, VALUE_LIMIT, Fault, Layout
from posterity.ledger.matching import attach
from posterity.ledger.skipping import input_columns, skip_reason

_DELAY = pl.col("time") - pl.col("start")


class Observed(NamedTuple):
    rows: pl.DataFrame
    """One per observation: its impression's columns, `start` (when its window opened), the family's inputs as
    `input:N`, and `first` (the time of its earliest counted outcome)."""
    delays: pl.DataFrame | None
    """The `bucket` and `delay` of the outcomes that the delay curve learns from."""


def observe(
    layout: Layout, name: str, impressions: pl.DataFrame, outcomes: Mapping[str, pl.DataFrame], tallies: Counter[str]
) -> Observed:
    """`impressions` have their `bucket`. Lone ones come with no `outcomes` at all."""
    metric = layout.metrics[name]
    trials = _trials(layout, name, impressions, outcomes)
    inputs = input_columns(layout, name)
    if metric.outcome is None:
        return Observed(trials.with_columns_seq(first="time", **inputs), None)
    own = {
        column: value
        for column, value in zip(inputs, layout.families[name].inputs, strict=True)
        if value.constant is None and (value.field is None or layout.reading(metric, value).source)
    }
    shared = {column: read for column, read in inputs.items() if column not in own}
    if metric.outcome not in outcomes:
        bare = trials if metric.awaits_outcome else trials.clear()
        return Observed(bare.with_columns_seq(first="time", **shared, **dict.fromkeys(own, pl.lit(0, pl.Int128))), None)

    followers = outcomes[metric.outcome].select_seq("trial", "time", **{column: inputs[column] for column in own})
    followers = attach(followers, trials.drop("time"))
    counted = followers.filter(_DELAY.is_between(-metric.skew_us, metric.window_us))
    tallies[f"outside:{name}"] += followers.height - counted.height
    if not metric.awaits_outcome:
        return Observed(counted.with_columns_seq(first="time", **shared), None)

    totals = counted.group_by("trial").agg(
        pl.col("time").min(), pl.col("bucket", "start").first(), **{c: _total(c, value) for c, value in own.items()}
    )
    rows = attach(trials, totals.select_seq("trial", *own, first="time"), "left")
    delays = (totals if metric.family == "bernoulli" else counted).select_seq("bucket", delay=_DELAY)
    return Observed(rows.with_columns_seq(pl.col(list(own)).fill_null(0), **shared), delays)


def _trials(layout: Layout, name: str, impressions: pl.DataFrame, outcomes: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The impressions that are trials of a metric, each with its `start`."""
    given = layout.metrics[name].given
    if name in layout.wheres:
        impressions = impressions.filter(layout.wheres[name])
    if given is None:
        return impressions.with_columns_seq(start="time")
    parent = observe(layout, given, impressions, outcomes, Counter()).rows
    successes = parent.filter(pl.col("input:0") == 1, skip_reason(layout, given).is_null())
    if not outcomes:
        return successes.select_seq(*impressions.columns, start="first")
    return attach(impressions, successes.group_by("trial").agg(start=pl.col("first").min()))


def _total(column: str, value: Input) -> pl.Expr:
    """An impression's one value, from those of its outcomes. A fault in any of them is a fault in the whole."""
    values = pl.col(column)
    if value.kind == "flag":
        return values.max()
    too_large = pl.lit(FAULT_BASE + Fault.TOO_LARGE, pl.Int128)
    total = pl.when(values.sum().abs() < VALUE_LIMIT).then(values.sum()).otherwise(too_large)
    return pl.when(values.max() >= FAULT_BASE).then(values.max()).otherwise(total)
