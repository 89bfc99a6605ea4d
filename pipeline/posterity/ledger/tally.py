"""`tally`: the one function from a set of events to its ledger, shared by the stream and replay.

Its threads share out the rows, so its frames use Polars' `_seq` methods: waking Polars' own threads for each step would
be most of what a small batch costs.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from posterity.config.base import SECOND_US
from posterity.ledger.codes import spelled
from posterity.ledger.grouping import sum_by
from posterity.ledger.layout import ID, Layout
from posterity.ledger.ledger import Ledger, add_tallies
from posterity.ledger.matching import RepeatedIds, attach, match
from posterity.ledger.observing import observe
from posterity.ledger.pile import Pile
from posterity.ledger.shapes import CLOCK, DELAYS
from posterity.ledger.skipping import input_columns, is_skipped, skip_reason
from posterity.ledger.timing import band_of, slot_us, start_tick_us, with_buckets

SLICE_ROWS = 750_000
"""Lone impressions are counted in slices, which bounds temporary memory and lets threads share the work."""

FEW_ROWS = 20_000
"""Below this, setting lone impressions apart costs more than it saves."""

THREADS = min(8, (os.cpu_count() or 1) + 1)
"""One to spare, since each often waits for the interpreter."""

_WEIGHT = pl.col("weight")


def tally(layout: Layout, events: pl.DataFrame) -> Ledger:
    """Apply the counting rules to events in the columns of `layout`. Their order has no effect."""
    return spelled(coded_tally(layout, events))


def coded_tally(layout: Layout, events: pl.DataFrame) -> Ledger:
    """`tally`, for those who add up many: see `posterity.ledger.codes`."""
    events = events.select_seq(layout.schema.names())
    has_ids = "id_lo" in events.columns
    if has_ids and events.height < FEW_ROWS:
        ledger = _count_entangled(layout, events)
    else:
        ledger = _count_apart(layout, events, RepeatedIds(events) if has_ids else None)
    accepted = {"accepted": events.height - ledger.tallies["duplicate"]}
    return replace(ledger, tallies=add_tallies([ledger.tallies, accepted]))


def _count_apart(layout: Layout, events: pl.DataFrame, repeated: RepeatedIds | None) -> Ledger:
    """Lone impressions a slice at a time, and then the rest, in parts that share no id."""
    entangled = [events.clear()]

    def count_lone(rows: pl.DataFrame) -> Ledger:
        if repeated is not None:
            mask = pl.Series(repeated.entangled(rows))
            entangled.append(rows.filter(mask).rechunk())
            rows = rows.drop(ID).filter(~mask)
        return _count(layout, rows.rechunk(), {}, Counter())

    pile, slices = Pile(_ledger(layout, {}, Counter())), list(events.iter_slices(SLICE_ROWS))
    with ThreadPoolExecutor(THREADS) as threads:
        each = threads.map if len(slices) > 1 else map
        for ledger in each(count_lone, slices):
            pile.add(ledger)
        rest = pl.concat(entangled)
        parts = 1 << (4 * rest.height // SLICE_ROWS).bit_length()

        def count_part(part: int) -> Ledger:
            return _count_entangled(layout, rest.filter(pl.col("id_hi") & parts - 1 == part) if parts > 1 else rest)

        for ledger in each(count_part, range(parts if rest.height else 0)):
            pile.add(ledger)
    return pile.total()


def _count_entangled(layout: Layout, events: pl.DataFrame) -> Ledger:
    return _count(layout, *match(layout, events)) if events.height else _ledger(layout, {}, Counter())


def _count(
    layout: Layout, impressions: pl.DataFrame, outcomes: Mapping[str, pl.DataFrame], tallies: Counter[str]
) -> Ledger:
    tables: dict[str, list[pl.DataFrame]] = defaultdict(list)
    if impressions.is_empty():
        return _ledger(layout, tables, tallies)
    impressions = with_buckets(layout.config, impressions)
    for name in layout.metrics:
        rows, delays = observe(layout, name, impressions, outcomes, tallies)
        if rows.height:
            tables[name].append(_statistics(layout, name, rows, tallies))
        if delays is not None and delays.height:
            bands = sum_by(
                delays.with_columns_seq(band=band_of(delays["delay"].to_numpy())), ["band", "bucket"], [], "n"
            )
            tables[DELAYS].append(bands.with_columns_seq(metric=pl.lit(name)))
    tables[CLOCK].append(_clock(layout, impressions, outcome=0))
    if outcomes:
        followers = pl.concat(rows.select_seq("trial", "time") for rows in outcomes.values())
        tables[CLOCK].append(_clock(layout, attach(followers, impressions.select_seq("trial", "bucket")), outcome=1))
    return _ledger(layout, tables, tallies)


def _statistics(layout: Layout, name: str, rows: pl.DataFrame, tallies: Counter[str]) -> pl.DataFrame:
    """Each observation's key, bucket and T(x). Equal observations share a row, so that T runs once for them all."""
    metric, inputs = layout.metrics[name], list(input_columns(layout, name))
    cell = [*dict.fromkeys(layout.keys[field] for field in metric.keys.values()), "bucket"]
    ticks = (pl.col("start") - pl.col("bucket")) // start_tick_us(layout.config, name)
    starts = ["start_ticks", "start_squares"] if metric.awaits_outcome else []
    rows = rows.select_seq(*cell, *inputs, **({"start_ticks": ticks} if starts else {}))
    if starts:
        rows = rows.with_columns_seq(start_squares=pl.col("start_ticks") * pl.col("start_ticks"))
    rows = _weigh(rows, cell, inputs, starts)

    skipped = rows.select_seq(is_skipped(layout, name)).to_series()
    if skipped.any():
        for reason, count in rows.filter(skipped).group_by(skip_reason(layout, name)).agg(_WEIGHT.sum()).rows():
            tallies[f"skipped:{name}:{reason}"] += count
        rows = rows.filter(~skipped)
    statistics = layout.families[name].statistics(*(pl.col(column) for column in inputs))
    return (
        rows.lazy()
        .select_seq(
            *(pl.col(layout.keys[field]).alias(key) for key, field in metric.keys.items()),
            "bucket",
            *((value.cast(pl.Int128) * _WEIGHT).alias(column) for column, value in statistics.items()),
            *([_WEIGHT.alias("trials_started"), pl.col(starts)] if starts else []),
        )
        .collect(engine="in-memory")
    )


def _weigh(rows: pl.DataFrame, cell: list[str], inputs: list[str], starts: list[str]) -> pl.DataFrame:
    """Merge equal observations if their values are few and small, as yes and no are; else leave them one a row."""
    ends = rows.select_seq(pl.col(inputs).min().name.suffix(":low"), pl.col(inputs).max().name.suffix(":high")).row(0)
    lows, highs = ends[: len(inputs)], ends[len(inputs) :]
    varied = {column: high for column, low, high in zip(inputs, lows, highs, strict=True) if low != high}
    if any(high > 100 for high in varied.values()) or min(lows) < 0:
        return rows.with_columns_seq(weight=pl.lit(1, pl.Int64))
    merged = sum_by(rows.with_columns_seq(pl.col(list(varied)).cast(pl.Int8)), [*cell, *varied], starts, "weight")
    return merged.with_columns_seq(
        (pl.col(column).cast(pl.Int128) if column in varied else pl.lit(low, pl.Int128)).alias(column)
        for column, low in zip(inputs, lows, strict=True)
    )


def _clock(layout: Layout, events: pl.DataFrame, outcome: int) -> pl.DataFrame:
    width_s = slot_us(layout.config) // SECOND_US
    seconds = events["time"].to_numpy() // SECOND_US
    rows = events.select_seq("bucket").with_columns_seq(second=seconds, n=pl.lit(1, pl.Int64))
    if len(seconds) > FEW_ROWS and np.ptp(seconds) < len(seconds) // 4:
        rows = sum_by(rows, ["second", "bucket"], [], "n")
    slot, past = np.divmod(rows["second"].to_numpy(), width_s)
    total = rows["n"].to_numpy() * past
    squares = total * past if events.height * width_s**2 < 2**63 else pl.lit(total, pl.Int128) * past
    rows = rows.with_columns_seq(slot=slot, seconds=total, squares=squares)
    return sum_by(rows, ["slot", "bucket"], layout.shapes[CLOCK].sums).with_columns_seq(
        pl.col("slot") * width_s * SECOND_US, pl.col("squares").cast(pl.Int128), outcome=pl.lit(outcome, pl.Int64)
    )


def _ledger(layout: Layout, parts: Mapping[str, list[pl.DataFrame]], tallies: Counter[str]) -> Ledger:
    """Only a metric's rows may repeat a cell, or be all zero."""
    tables = {}
    for name, shape in layout.shapes.items():
        if name in parts:
            wide = pl.concat(parts[name]).select_seq(*shape.keys, pl.col(shape.sums).cast(pl.Int128))
            tables[name] = shape.total(wide) if name in layout.metrics else wide
        else:
            tables[name] = shape.schema.to_frame()
    return Ledger(layout.config, layout.shapes, tables, tallies)
