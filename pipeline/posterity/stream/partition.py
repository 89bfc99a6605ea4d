"""One partition's ledger: a deterministic function of a prefix of its blocks, however they are batched."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import polars as pl

from posterity.ledger.codes import coded, spelled
from posterity.ledger.layout import Layout
from posterity.ledger.ledger import Ledger, add_tallies
from posterity.ledger.pile import Pile
from posterity.ledger.tally import coded_tally
from posterity.ledger.timing import bucket_of
from posterity.store.cursor import KEPT_SCHEMA, Cursor
from posterity.store.keeping import set_aside
from posterity.stream.blocks import Block
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.forgetting import Epoch, later
from posterity.stream.messages import Admitted, Logged, admit, decode
from posterity.stream.remembering import Memory, split_closed
from posterity.stream.window import Window


class Sealed(NamedTuple):
    """A partition as a snapshot sees it. Nothing here changes, so another thread may read it while folding goes on."""

    cursor: Cursor
    saved: Cursor | None
    """What Postgres held after this worker's last snapshot."""
    change: Ledger
    """Since `saved`."""
    parts: list[Ledger]
    """Coded, and with the change among them."""
    kept: pl.DataFrame
    kept_from: int

    def whole(self) -> Ledger:
        return spelled(self.parts[0].plus(self.parts[1:]).between(self.cursor.retired_us))


class Partition:
    """Its methods block, and one thread at a time may call them. After an exception it must be thrown away."""

    def __init__(self, layout: Layout, number: int, window: Window, checkpoint: Checkpoint) -> None:
        """Before folding, `restore` the blocks from `window_start` up to `offset`."""
        self.number = number
        self.offset = self.recovered_at = checkpoint.cursor.offset
        self.tallies = Counter(checkpoint.cursor.tallies)
        self.saved: Cursor | None = None
        self.kept_from = checkpoint.kept_from
        self._layout = layout
        self._log_id = checkpoint.cursor.log_id
        self._marks = dict(checkpoint.cursor.marks)
        self._retired_us = checkpoint.cursor.retired_us
        self._forgetting = checkpoint.forgetting
        self._memory = Memory(window, checkpoint.straddlers)
        self._restored_marks = dict(self._forgetting.epochs[0].marks)
        self._nothing = Ledger.of(layout.config)
        self._earlier, self._sealed, self._fresh = Pile(coded(checkpoint.ledger)), self._nothing, Pile(self._nothing)
        self._kept, self._kept_sealed = checkpoint.kept, 0

    @property
    def window_start(self) -> int:
        """The first block that recovery needs."""
        return self._forgetting.epochs[0].offset if self._layout.config.impressions.id else self.offset

    @property
    def unsaved_bytes(self) -> int:
        """Of records set aside, which wait in memory for a snapshot."""
        return int(self._kept.estimated_size())

    @property
    def cursor(self) -> Cursor:
        return Cursor(
            offset=self.offset,
            log_id=self._log_id,
            marks=dict(self._marks),
            tallies=dict(self.tallies),
            closed_us=self._forgetting.epoch.closed_us,
            retired_us=self._retired_us,
            window_events=len(self._memory.window),
        )

    def restore(self, blocks: Iterable[Logged]) -> None:
        """Refill the window with blocks that the checkpoint has already counted."""
        for epoch, block in self._by_epoch(blocks, self._restored_marks):
            assert epoch is not None
            self._memory.restore(block.events, epoch)

    def fold(self, blocks: Iterable[Logged]) -> None:
        """Count the next blocks. They come in order, and none is missing; those already counted are skipped."""
        batch: list[Admitted] = []
        horizon_us = self._layout.config.horizon_us
        for logged in blocks:
            if logged.offset < self.offset:
                continue
            self.offset = logged.offset + 1
            message, floors = admitted = admit(logged, self._marks)
            if not message.events + message.others:
                continue
            if self._forgetting.tick(horizon_us, logged.appended_ms):
                self._count(batch)
                batch, marks = [], self._marks | dict(zip(message.marks, floors, strict=True))
                self._forgetting.begin_epoch(self._layout.config, logged.offset, marks)
                self._memory.forget(self._forgetting.epochs[0].number)
            if message.newest_us is not None:
                self._forgetting.saw(message.newest_us, logged.appended_ms)
            batch.append(admitted)
        self._count(batch)

    def keep_again(self, blocks: Iterable[Logged], stored: Cursor) -> Cursor:
        """Set aside once more the records of the blocks after `stored`, for a database that has lost them.

        Returns `stored` with its marks moved past these blocks, with which to go on. Lower `kept_from` at the end.
        """
        marks = dict(stored.marks)
        for epoch, block in self._by_epoch(blocks, marks):
            self._keep(block, *(split_closed(block.events, epoch) if epoch else (block.events, None)))
        return Cursor(offset=stored.offset, marks=marks)

    def seal(self) -> Sealed:
        """Begin a snapshot. If it is never confirmed, the next one holds its changes too."""
        self._sealed, self._fresh = self._sealed.plus(self._fresh.parts()), Pile(self._nothing)
        self._kept_sealed = self._kept.height
        parts = [self._sealed, *self._earlier.parts()]
        return Sealed(self.cursor, self.saved, spelled(self._sealed), parts, self._kept, self.kept_from)

    def confirm(self, cursor: Cursor) -> None:
        """Postgres holds what was last sealed, under this cursor. Buckets that closed long ago may now leave."""
        self.saved, self.kept_from = cursor, cursor.offset
        self._earlier.add(self._sealed)
        self._sealed, self._kept, self._kept_sealed = self._nothing, self._kept[self._kept_sealed :].rechunk(), 0
        retired_us = later(self._retired_us, cursor.retired_us)
        if (closed_us := self._forgetting.long_closed_us) is not None and cursor.closed_us is not None:
            first_open = bucket_of(self._layout.config, pl.lit(min(closed_us, cursor.closed_us) + 1, pl.Int64))
            retired_us = later(retired_us, pl.select(first_open).item())
        if retired_us != self._retired_us:
            self._retired_us, self._earlier = retired_us, Pile(self._earlier.total().between(retired_us))

    def checkpoint(self) -> Checkpoint:
        """It shares state with the partition: encode it before the next fold."""
        ledger = spelled(self._sealed.plus([*self._earlier.parts(), *self._fresh.parts()]))
        return Checkpoint(self.cursor, self._forgetting, ledger, self._memory.straddlers, self._kept, self.kept_from)

    def _by_epoch(self, blocks: Iterable[Logged], marks: dict[str, int]) -> Iterator[tuple[Epoch | None, Block]]:
        """Blocks that were folded before, joined by their epoch: None, if it is forgotten. Moves `marks`."""
        epochs = [None, *self._forgetting.epochs]
        starts = [epoch.offset for epoch in self._forgetting.epochs]
        for number, some in groupby(blocks, lambda logged: bisect_right(starts, logged.offset)):
            yield epochs[number], decode(self._layout, [admit(logged, marks) for logged in some])

    def _count(self, batch: Sequence[Admitted]) -> None:
        if not batch:
            return
        block = decode(self._layout, batch)
        seen, fresh, late = self._memory.recall(block.events, self._forgetting.epoch)
        columns = self._layout.schema.names()
        changes = [coded_tally(self._layout, pl.concat([seen[columns], fresh[columns]]))]
        if seen.height:
            changes.append(-coded_tally(self._layout, seen))
        ignored = block.others["reason"].null_count()
        uncounted = {"ignored": ignored, "rejected": block.others.height - ignored, "late": late.height}
        self.tallies = add_tallies([self.tallies, uncounted, *(change.tallies for change in changes)])
        for change in changes:
            self._fresh.add(replace(change, tallies=Counter()))
        self._keep(block, fresh, late)

    def _keep(self, block: Block, events: pl.DataFrame, late: pl.DataFrame | None) -> None:
        entries = set_aside(self._layout, block.others.drop_nulls("reason"), events, late)
        if entries.height:
            item = pl.col("item") * self._layout.config.partitions + self.number  # a slate's items are spread out
            self._kept = self._kept.vstack(block.named(entries).with_columns(item=item).cast(KEPT_SCHEMA))
