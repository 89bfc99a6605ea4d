"""What a worker writes: the changes of its partitions, with their cursors, all or nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import msgspec
import polars as pl

from posterity.ledger.ledger import Ledger
from posterity.ledger.moments import show_time
from posterity.store.cursor import Cursor
from posterity.store.errors import StoreError
from posterity.store.kept import keep
from posterity.store.shares import extend_share, read_share
from posterity.store.spans import buckets_within, first_open_us, without
from posterity.store.state import read_cursors, read_saved
from posterity.store.statements import statement
from posterity.store.writer import Writer


class Snapshot:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._session, self._config = writer, writer.session, writer.config
        self.cursors = read_cursors(self._session, self._config.name)[0]
        self._changes: list[Ledger] = []

    def share(self, partition: int) -> Ledger:
        """What is stored from a partition, in the buckets that it has not retired."""
        return read_share(self._session, self._config, partition).between(self.cursors[partition].retired_us)

    def advance(
        self, partition: int, cursor: Cursor, change: Ledger, whole: Callable[[], Ledger], kept: pl.DataFrame
    ) -> None:
        """Add to a partition's share, and move its cursor. `whole` gives the share with the change, if asked."""
        name, change = self._config.name, replace(change, tallies=Counter())
        self._session.run(statement("pipeline.move_cursor"), name, partition, msgspec.json.encode(cursor).decode())
        extend_share(self._session, partition, change, whole)
        keep(self._session, name, kept)
        self.cursors[partition] = cursor
        self._changes.append(change)

    def finish(self, *, completely: bool) -> None:
        """Apply the sum of the changes."""
        self._session.allow_for(sum(change.rows for change in self._changes))
        first, *others = self._changes or [Ledger.of(self._config)]
        change = first.plus(others)
        visible = self._unhidden(change) if self._writer.has_saved else change
        for name, table in self._writer.tables.items():
            table.streamed.add(self._session, change.tables[name])
        self._writer.follow(visible, completely=completely)
        if self._changes:
            self._writer.publish(visible)

    def _unhidden(self, change: Ledger) -> Ledger:
        hidden = buckets_within(change, read_saved(self._session, self._config.name))
        contested = hidden.filter(hidden >= first_open_us(self._config, self._writer.now_us))
        if len(contested):
            start = show_time(self._config, contested[0])
            raise StoreError(
                f"The bucket of {start} was saved by a replay and may still get events, so it cannot be streamed too: "
                f"run posterity retire, save again with --until {start}, and then start the workers."
            )
        return without(change, hidden)
