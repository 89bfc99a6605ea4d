"""Holding a replay's events until all have come: in memory, or on disk by the hash of their ids."""

from collections import deque
from typing import Self

import polars as pl

from posterity.ledger.codes import spelled
from posterity.ledger.layout import Layout
from posterity.ledger.ledger import Ledger
from posterity.ledger.pile import Pile
from posterity.ledger.rows import RowFormat
from posterity.ledger.tally import coded_tally
from posterity.replay.spill import Spill

MEMORY_BYTES = 700 << 20


class Gathering:
    """Every row of an id lands in one part, so the ledger is the sum of `tally` over the parts."""

    def __init__(self, layout: Layout, memory_bytes: int = MEMORY_BYTES) -> None:
        self._layout, self._format = layout, RowFormat(layout.schema)
        self._most_rows = memory_bytes // self._format.kind.itemsize
        self._held: deque[pl.DataFrame] = deque()
        self._held_rows = 0
        self._pile = Pile(Ledger.of(layout.config))
        self._spill: Spill | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._spill is not None:
            self._spill.close()

    def add(self, events: pl.DataFrame) -> None:
        self._held.append(events[self._layout.schema.names()])
        self._held_rows += events.height
        if self._layout.config.impressions.id is None:
            if self._held_rows > self._most_rows // 8:
                self._count(self._take(self._held_rows))
        elif self._held_rows > (self._most_rows if self._spill is None else self._most_rows // 32):
            self._write()

    def ledger(self) -> Ledger:
        if self._spill is not None:
            self._write()
            for part in self._spill.parts(self._most_rows // 4):
                self._count(part)
        elif self._held_rows:
            self._count(self._take(self._held_rows))
        return spelled(self._pile.total())

    def _count(self, events: pl.DataFrame) -> None:
        self._pile.add(coded_tally(self._layout, events))

    def _write(self) -> None:
        """In short runs, which are sorted within the processor's cache."""
        self._spill = self._spill or Spill(self._format)
        while self._held_rows:
            self._spill.write(self._take(self._most_rows // 32))

    def _take(self, rows: int) -> pl.DataFrame:
        """The oldest batches, until they have so many rows or there are no more."""
        taken, left = [], max(0, self._held_rows - max(1, rows))
        while self._held_rows > left:
            taken.append(self._held.popleft())
            self._held_rows -= taken[-1].height
        return pl.concat(taken)
