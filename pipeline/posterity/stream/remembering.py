"""What a partition remembers of the ids in a batch, and which of its events come too late."""

from typing import NamedTuple

import numpy as np
import polars as pl

from posterity.ledger.layout import ID
from posterity.stream.forgetting import EPOCHS_KEPT, Epoch
from posterity.stream.window import Window

STRADDLERS = pl.Schema({"id_hi": pl.UInt64, "id_lo": pl.UInt64, "first_epoch": pl.Int64})
_IS_IMPRESSION = pl.col("source") == 0
_CROWDED_ROWS = 8


class Recalled(NamedTuple):
    seen: pl.DataFrame
    fresh: pl.DataFrame
    late: pl.DataFrame


class Memory:
    """An id is forgotten with the epoch of its first row.

    Its impressions from later epochs must go then too: left alone, a duplicate would pass for the impression that
    counted, and gain successes in a cell that never had the trial. `straddlers` lists those ids, so that their rows
    can be hidden. It cannot be rebuilt from the blocks that remain, so checkpoints hold it.
    """

    def __init__(self, window: Window, straddlers: pl.DataFrame) -> None:
        self.window = window
        self.straddlers = straddlers

    def recall(self, events: pl.DataFrame, epoch: Epoch) -> Recalled:
        """Remember a batch that lies within one epoch."""
        fresh, late = split_closed(events, epoch)
        seen = self._remember(fresh, epoch.number)
        older = seen.filter(pl.col("epoch") < epoch.number)
        if older.is_empty():
            return Recalled(seen, fresh, late)
        returning = older.join(fresh.filter(_IS_IMPRESSION), on=ID, how="semi")
        if returning.height:
            noted = returning.group_by(ID).agg(first_epoch=pl.col("epoch").min())
            self.straddlers = pl.concat([self.straddlers, noted])
        closed = split_closed(older, epoch)[1]
        if closed.height:
            marked = fresh.join(closed.select(ID).unique().with_columns(closed=True), on=ID, how="left")
            is_late = pl.col("closed").is_not_null() & ~_IS_IMPRESSION
            fresh, outcomes = (marked.filter(wanted).drop("closed") for wanted in (~is_late, is_late))
            late = pl.concat([late, outcomes])
        return Recalled(seen, fresh, late)

    def restore(self, events: pl.DataFrame, epoch: Epoch) -> None:
        """Put back what `recall` once remembered."""
        self._remember(split_closed(events, epoch)[0], epoch.number)

    def forget(self, before_epoch: int) -> None:
        self.window.forget(before_epoch)
        self.straddlers = self.straddlers.filter(pl.col("first_epoch") + EPOCHS_KEPT > before_epoch).unique()

    def _remember(self, events: pl.DataFrame, epoch: int) -> pl.DataFrame:
        """Returns the earlier rows of their ids."""
        seen = self._unforgotten(self.window.find(events), epoch)
        self.window.add(_without_hopeless(events, seen), epoch)
        return seen

    def _unforgotten(self, seen: pl.DataFrame, epoch: int) -> pl.DataFrame:
        if seen.is_empty() or self.straddlers.is_empty() or epoch < EPOCHS_KEPT:
            return seen
        gone = self.straddlers.filter(pl.col("id_hi").is_in(seen["id_hi"].implode()))
        gone = gone.select(*ID, since=pl.col("first_epoch") + EPOCHS_KEPT).filter(pl.col("since") <= epoch)
        marked = seen.join(gone.group_by(ID).max(), on=ID, how="left")
        return marked.filter(pl.col("epoch") >= pl.col("since").fill_null(0)).drop("since")


def _without_hopeless(events: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """An id that keeps returning, as a user's does, would make each look-up longer than the last.

    So past a few rows, its impressions are remembered only if they could still be the earliest.
    """
    if "id_hi" not in events.columns:
        return events
    known = pl.concat(rows[[*ID, "source", "time"]] for rows in (seen, events))
    hashes = np.sort(known["id_hi"].to_numpy().astype(np.uint32))
    if not (hashes[_CROWDED_ROWS - 1 :] == hashes[: 1 - _CROWDED_ROWS]).any():
        return events
    crowded = known.filter(_IS_IMPRESSION).group_by(ID).agg(pl.len(), earliest=pl.col("time").min())
    marked = events.join(crowded.filter(pl.col("len") >= _CROWDED_ROWS).drop("len"), on=ID, how="left")
    return marked.filter(~(_IS_IMPRESSION & (pl.col("time") > pl.col("earliest"))).fill_null(False)).drop("earliest")


def split_closed(events: pl.DataFrame, epoch: Epoch) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rest, and the impressions at or before the closing line."""
    if epoch.closed_us is None:
        return events, events.clear()
    closed = events.select(_IS_IMPRESSION & (pl.col("time") <= epoch.closed_us)).to_series()
    return (events.filter(~closed), events.filter(closed)) if closed.any() else (events, events.clear())
