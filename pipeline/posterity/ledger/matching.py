"""Counting rules 1, 2 and 4: which events count, and which impression each outcome follows."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.ledger.layout import ID, OWN_ID, Layout

_TIME = pl.col("time")


class Matched(NamedTuple):
    """What is left of some events once duplicates and cancellations are gone. `trial` numbers the impression ids."""

    impressions: pl.DataFrame
    outcomes: dict[str, pl.DataFrame]
    """By kind, each with its `impression_time`."""
    tallies: Counter[str]


class RepeatedIds:
    """A bit for each start that an id may have. It is set for every id with several rows, and for a few others."""

    def __init__(self, events: pl.DataFrame) -> None:
        starts = np.concatenate([chunk.to_numpy().view(np.uint32)[1::2] for chunk in events["id_lo"].get_chunks()])
        starts.sort()
        repeats = starts[np.flatnonzero(starts[1:] == starts[:-1])]
        self._width = min(30, len(repeats).bit_length() + 6)
        repeats >>= 32 - self._width
        self._bytes = np.zeros(1 << self._width - 3, np.uint8)
        np.bitwise_or.at(self._bytes, repeats >> 3, (1 << (repeats & 7)).astype(np.uint8))

    def entangled(self, events: pl.DataFrame) -> NDArray[np.bool_]:
        """The outcomes, and the rows whose id may have others. No rule here applies to the rest: lone impressions."""
        starts = (events["id_lo"].to_numpy() >> 64 - self._width).view(np.int64)
        bits = starts.astype(np.uint8) & 7
        starts >>= 3
        shared: NDArray[np.bool_] = (self._bytes.take(starts) >> bits & 1).view(bool)
        shared |= events["source"].to_numpy() != 0
        return shared


def match(layout: Layout, events: pl.DataFrame) -> Matched:
    numbered = _number_trials(events)
    tallies: Counter[str] = Counter()
    counted = {
        kind: _earliest(layout, kind, numbered.filter(pl.col("source") == source), tallies)
        for kind, source in layout.sources.items()
    }
    impressions = counted.pop("impression")
    outcomes = {}
    for kind, rows in counted.items():
        outcomes[kind] = attach(rows, impressions.select_seq("trial", impression_time=_TIME))
        tallies["unmatched"] += rows.height - outcomes[kind].height
        if layout.config.outcomes[kind].time is None:
            outcomes[kind] = outcomes[kind].with_columns_seq(time="impression_time")
    return _cancel(layout, Matched(impressions, outcomes, tallies))


def attach(rows: pl.DataFrame, trials: pl.DataFrame, how: Literal["inner", "left"] = "inner") -> pl.DataFrame:
    """A join on `trial`, which `trials` holds once each. The numbers are dense, so a table does for a hash."""
    wanted, held = rows["trial"].to_numpy(), trials["trial"].to_numpy()
    places = np.full(max(wanted.max(initial=0), held.max(initial=0)) + 1, -1, np.int32)
    places[held] = np.arange(len(held))
    found = pl.Series(places[wanted]).cast(pl.UInt32, strict=False)
    if how == "inner" and found.has_nulls():
        rows, found = rows.filter(found.is_not_null()), found.drop_nulls()
    return rows.hstack(trials[[name for name in trials.columns if name != "trial"]][found])


def _number_trials(events: pl.DataFrame) -> pl.DataFrame:
    high, low = (events[column].to_numpy() for column in ID)
    order = np.argsort(high)
    new_high, new_low = np.diff(high[order]) != 0, np.diff(low[order]) != 0
    if (new_low & ~new_high).any():  # two ids share their first 64 bits
        order = np.lexsort((low, high))
        new_low = np.diff(low[order]) != 0
    trial = np.zeros(len(order), np.uint32)
    np.cumsum(new_high | new_low, out=trial[1:])
    return events.drop(ID).rechunk()[order].with_columns_seq(trial=trial)


def _earliest(layout: Layout, kind: str, rows: pl.DataFrame, tallies: Counter[str]) -> pl.DataFrame:
    """The one of each set of duplicates that counts. `rows` are in order of trial."""
    trial = rows["trial"].to_numpy()
    same = trial[1:] == trial[:-1]
    if not same.any():
        return rows
    contested = np.append(same, False) | np.append(False, same)
    mapped = layout.mapped(layout.sources[kind])
    identity = ["trial"]
    if kind != "impression":
        identity += OWN_ID if layout.config.outcomes[kind].id is not None else ["time", *mapped]
    as_written = [pl.col(name).cast(pl.String) if name in layout.keys.values() else pl.col(name) for name in mapped]
    rivals = rows.filter(contested).sort(*identity, _TIME, *as_written)
    first = rivals.select_seq(pl.any_horizontal(pl.col(identity).ne_missing(pl.col(identity).shift()))).to_series()
    winners = rivals.filter(first)
    tallies["duplicate"] += rivals.height - winners.height
    if mapped:
        theirs = winners.select_seq(mapped)[first.cum_sum() - 1]
        tallies["conflicting"] += rivals.filter(
            pl.any_horizontal(pl.col(name).ne_missing(theirs[name]) for name in mapped)
        ).height
    return rows.filter(~contested).extend(winners)


def _cancel(layout: Layout, matched: Matched) -> Matched:
    impressions, outcomes = matched.impressions, dict(matched.outcomes)
    for kind, source in layout.config.outcomes.items():
        if source.cancels is None or matched.outcomes[kind].is_empty():
            continue
        cancels = matched.outcomes[kind].filter(_TIME - pl.col("impression_time") <= source.window_us)
        if source.cancels == "impression":
            impressions = impressions.join(cancels, on="trial", how="anti")
        else:
            same = ["trial", *(OWN_ID if source.id is not None else ())]
            outcomes[source.cancels] = outcomes[source.cancels].join(cancels, on=same, how="anti")
    return Matched(impressions, outcomes, matched.tallies)
