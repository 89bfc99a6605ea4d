"""Holding a replay's events until all have come: in memory, or on disk by the hash of their ids."""

import io
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from typing import IO, Self

import numpy as np
import polars as pl

from posterity.ledger.codes import spelled
from posterity.ledger.layout import KEY, Layout
from posterity.ledger.ledger import Ledger
from posterity.ledger.pile import Pile
from posterity.ledger.tally import coded_tally
from posterity.stream.rows import RowFormat

MEMORY_BYTES = 700 << 20
_PART_BITS = 8


class Gathering:
    """Every row of an id lands in one part, so the ledger is the sum of `tally` over the parts."""

    def __init__(self, layout: Layout, memory_bytes: int = MEMORY_BYTES) -> None:
        self._layout, self._memory_bytes = layout, memory_bytes
        self._row_bytes = RowFormat(layout.schema).kind.itemsize
        self._held: list[pl.DataFrame] = []
        self._held_rows = 0
        self._pile = Pile(Ledger.of(layout.config))
        self._files = ExitStack()
        self._spill: IO[bytes] | None = None
        self._places: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def add(self, events: pl.DataFrame) -> None:
        self._held.append(events.select(self._layout.schema.names()))
        self._held_rows += events.height
        if self._layout.config.impressions.id is None:
            if self._over(self._memory_bytes // 8):
                self._count()
        elif self._over(self._memory_bytes if self._spill is None else self._memory_bytes // 8):
            self._write()

    def ledger(self) -> Ledger:
        if self._spill is not None:
            self._write()
            for places in self._places.values():
                self._held += [self._read(self._spill, *place) for place in places]
                self._held_rows = sum(rows.height for rows in self._held)
                if self._over(self._memory_bytes // 3):
                    self._count()
        self._count()
        return spelled(self._pile.total())

    def _over(self, limit_bytes: int) -> bool:
        return self._held_rows * self._row_bytes > limit_bytes

    def _count(self) -> None:
        if self._held:
            events, self._held, self._held_rows = pl.concat(self._held), [], 0
            self._pile.add(coded_tally(self._layout, events))

    def _write(self) -> None:
        self._spill = self._spill or self._files.enter_context(tempfile.TemporaryFile(prefix="posterity-"))  # noqa: SIM115
        while self._held:
            some = [self._held.pop()]
            while self._held and sum(rows.height for rows in some) * self._row_bytes < self._memory_bytes // 8:
                some.append(self._held.pop())
            events = pl.concat(some, rechunk=True).with_columns(pl.col(KEY).to_physical())
            parts = (events["id_hi"].to_numpy() >> 64 - _PART_BITS).astype(np.uint8)
            events, start = events[np.argsort(parts, kind="stable")], 0
            for part, length in enumerate(np.bincount(parts).tolist()):
                if length:
                    buffer = io.BytesIO()
                    events.slice(start, length).write_ipc(buffer)
                    self._places[part].append((self._spill.tell(), self._spill.write(buffer.getbuffer())))
                    start += length
        self._held_rows = 0

    def _read(self, spill: IO[bytes], position: int, size: int) -> pl.DataFrame:
        spill.seek(position)
        keys = pl.col(list(self._layout.keys.values()))
        return pl.read_ipc(spill.read(size)).with_columns(keys.cat.to(KEY))
