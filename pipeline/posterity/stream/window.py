"""The window: every remembered event of a partition, on local disk, found by its impression's id."""

from pathlib import Path

import numpy as np
import polars as pl

from posterity.ledger.layout import Layout
from posterity.ledger.rows import RowFormat
from posterity.stream.segment import ROW_BITS, Probe, Segment


class Window:
    """Scratch: it is rebuilt from the block topic, never reopened. Only its newest segment's index is in memory."""

    def __init__(self, layout: Layout, folder: Path, capacity: int | None = None) -> None:
        self._folder = folder
        self._format = RowFormat(layout.schema)
        self._has_ids = layout.config.impressions.id is not None
        self._capacity = capacity or 1 << min(ROW_BITS, 23 - (layout.config.partitions - 1).bit_length())
        self._segments: list[Segment] = []
        self._probed: tuple[pl.DataFrame, Probe] | None = None
        self._nothing = layout.schema.to_frame().with_columns(epoch=pl.lit(0, pl.Int64))

    def __len__(self) -> int:
        return sum(map(len, self._segments))

    def find(self, events: pl.DataFrame) -> pl.DataFrame:
        """The remembered rows of these events' ids, each with the `epoch` in which it came."""
        if not self._segments or events.is_empty():
            return self._nothing
        found = [segment.find(self._probe(events)) for segment in self._segments]
        epochs = np.repeat([segment.epoch for segment in self._segments], [len(rows) for rows in found])
        return self._format.unpack(np.concatenate(found)).with_columns(epoch=epochs) if len(epochs) else self._nothing

    def add(self, events: pl.DataFrame, epoch: int) -> None:
        slices = [events] if 0 < events.height <= self._capacity else events.iter_slices(self._capacity)
        for rows in slices if self._has_ids else ():
            last = self._segments[-1] if self._segments else None
            if last is None or last.epoch != epoch or len(last) + rows.height > self._capacity:
                if last is not None:
                    last.seal()
                self._segments.append(Segment(self._folder, self._format.kind, self._capacity, epoch))
            self._segments[-1].add(self._probe(rows), self._format.pack(rows))
        self._probed = None

    def forget(self, before_epoch: int) -> None:
        self._segments = [segment for segment in self._segments if segment.epoch >= before_epoch]

    def _probe(self, events: pl.DataFrame) -> Probe:
        """A batch is nearly always added just after it is looked up, so its probe is held until then."""
        if self._probed is None or self._probed[0] is not events:
            self._probed = events, Probe.of(events["id_hi"].to_numpy(), self._capacity)
        return self._probed[1]
