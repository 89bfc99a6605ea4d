"""`tally`: the one function from a set of events to its ledger, shared by the stream and replay."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config.base import SECOND_US
from posterity.ledger.grouping import sum_by
from posterity.ledger.layout import ID, Layout
from posterity.ledger.ledger import Ledger, add_tallies
from posterity.ledger.matching import attach, entangled, match, repeated_ids
from posterity.ledger.observing import observe
from posterity.ledger.shapes import CLOCK, DELAYS
from posterity.ledger.skipping import input_columns, is_skipped, skip_reason
from posterity.ledger.timing import band_of, bucket_of, slot_us, start_tick_us

SLICE_ROWS = 1_000_000
"""Lone impressions are counted in slices, which bounds temporary memory and lets threads share the work."""

FEW_ROWS = 20_000
"""Below this, setting lone impressions apart costs more than it saves."""

_WEIGHT = pl.col("weight")


@dataclass
class _Sums:
    """Rows for each table of a ledger, not yet one per cell, and with keys still as codes."""

    rows: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    tallies: Counter[str] = field(default_factory=Counter)


def tally(layout: Layout, events: pl.DataFrame) -> Ledger:
    """Apply the counting rules to events in the columns of `layout`. Their order has no effect."""
    events = events.select(layout.schema.names())
    if "id_lo" in events.columns and events.height < FEW_ROWS:
        return _ledger(layout, [_count_entangled(layout, events)] if events.height else [], events.height)
    repeated = repeated_ids(events) if "id_lo" in events.columns else None

    def part(rows: pl.DataFrame) -> tuple[pl.DataFrame, NDArray[np.bool_]]:
        mask = np.zeros(rows.height, bool) if repeated is None else entangled(rows, repeated)
        return rows.filter(mask), ~mask

    def count(rows: pl.DataFrame, lone: NDArray[np.bool_] | None) -> _Sums:
        if lone is None:
            return _count_entangled(layout, rows) if rows.height else _Sums()
        return _count(layout, rows.drop(ID, strict=False).filter(lone).rechunk(), {}) if lone.any() else _Sums()

    slices = list(events.iter_slices(SLICE_ROWS))
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:
        each = threads.map if len(slices) > 1 else map
        parted = list(each(part, slices))
        together = pl.concat([events.clear(), *(rows for rows, _ in parted)])
        sums = list(each(count, [together, *slices], [None, *(lone for _, lone in parted)]))
    return _ledger(layout, sums, events.height)


def _count_entangled(layout: Layout, events: pl.DataFrame) -> _Sums:
    matched = match(layout, events)
    sums = _count(layout, matched.impressions, matched.outcomes)
    sums.tallies.update(matched.tallies)
    return sums


def _count(layout: Layout, impressions: pl.DataFrame, outcomes: Mapping[str, pl.DataFrame]) -> _Sums:
    sums = _Sums()
    impressions = impressions.with_columns(bucket=bucket_of(layout.config, pl.col("time")))
    for name in layout.metrics:
        rows, delays = observe(layout, name, impressions, outcomes, sums.tallies)
        if rows.height:
            sums.rows[name].append(_statistics(layout, name, rows, sums.tallies))
        if delays is not None and delays.height:
            bands = sum_by(delays.with_columns(band=band_of(delays["delay"].to_numpy())), ["band", "bucket"], [])
            sums.rows[DELAYS].append(bands.select("band", "bucket", metric=pl.lit(name), n=_WEIGHT))
    sums.rows[CLOCK].append(_clock(layout, impressions, outcome=0))
    if outcomes:
        followers = pl.concat(rows.select("trial", "time") for rows in outcomes.values())
        sums.rows[CLOCK].append(_clock(layout, attach(followers, impressions.select("trial", "bucket")), outcome=1))
    return sums


def _statistics(layout: Layout, name: str, rows: pl.DataFrame, tallies: Counter[str]) -> pl.DataFrame:
    """Each observation's key, bucket and T(x). Equal observations share a row, so that T runs once for them all."""
    metric, inputs = layout.metrics[name], list(input_columns(layout, name))
    cell = [*dict.fromkeys(layout.keys[field] for field in metric.keys.values()), "bucket"]
    ticks = (pl.col("start") - pl.col("bucket")) // start_tick_us(layout.config, name)
    starts = ["start_ticks", "start_squares"] if metric.awaits_outcome else []
    rows = rows.select(*cell, *inputs, **({"start_ticks": ticks} if starts else {}))
    if starts:
        rows = rows.with_columns(start_squares=pl.col("start_ticks") * pl.col("start_ticks"))
    rows = _weigh(rows, cell, inputs, starts)

    skipped = rows.select(is_skipped(layout, name)).to_series()
    if skipped.any():
        for reason, count in rows.filter(skipped).group_by(skip_reason(layout, name)).agg(_WEIGHT.sum()).rows():
            tallies[f"skipped:{name}:{reason}"] += count
        rows = rows.filter(~skipped)
    statistics = layout.families[name].statistics(*(pl.col(column) for column in inputs))
    return (
        rows.lazy()
        .select(
            *(pl.col(layout.keys[field]).alias(key) for key, field in metric.keys.items()),
            "bucket",
            *((value.cast(pl.Int128) * _WEIGHT).alias(column) for column, value in statistics.items()),
            *([_WEIGHT.alias("trials_started"), pl.col(starts)] if starts else []),
        )
        .collect()
    )


def _weigh(rows: pl.DataFrame, cell: list[str], inputs: list[str], starts: list[str]) -> pl.DataFrame:
    """Merge equal observations if their values are few and small, as yes and no are; else leave them one a row."""
    ends = rows.select(pl.col(inputs).min().name.suffix(":low"), pl.col(inputs).max().name.suffix(":high")).row(0)
    lows, highs = ends[: len(inputs)], ends[len(inputs) :]
    varied = {column: high for column, low, high in zip(inputs, lows, highs, strict=True) if low != high}
    if any(high > 100 for high in varied.values()) or min(lows) < 0:
        return rows.with_columns(weight=pl.lit(1, pl.Int64))
    merged = sum_by(rows.with_columns(pl.col(list(varied)).cast(pl.Int8)), [*cell, *varied], starts)
    return merged.with_columns(
        (pl.col(column).cast(pl.Int128) if column in varied else pl.lit(low, pl.Int128)).alias(column)
        for column, low in zip(inputs, lows, strict=True)
    )


def _clock(layout: Layout, events: pl.DataFrame, outcome: int) -> pl.DataFrame:
    width_s = slot_us(layout.config) // SECOND_US
    seconds = events["time"].to_numpy() // SECOND_US
    slot = seconds // width_s
    seconds -= slot * width_s
    rows = events.select("bucket").with_columns(slot=slot, seconds=seconds, squares=np.square(seconds))
    return sum_by(rows, ["slot", "bucket"], ["seconds", "squares"]).select(
        "bucket", "seconds", "squares", outcome=pl.lit(outcome), slot=pl.col("slot") * width_s * SECOND_US, n=_WEIGHT
    )


def _ledger(layout: Layout, parts: list[_Sums], events: int) -> Ledger:
    tallies = add_tallies(part.tallies for part in parts)
    tables = {}
    for name, shape in layout.shapes.items():
        if rows := [rows for part in parts for rows in part.rows[name]]:
            wide = pl.concat(rows).select(*shape.keys, pl.col(shape.sums).cast(pl.Int128))
            tables[name] = shape.total(wide).cast(shape.schema)
        else:
            tables[name] = shape.schema.to_frame()
    return Ledger(
        layout.config, layout.shapes, tables, add_tallies([tallies, {"accepted": events - tallies["duplicate"]}])
    )
