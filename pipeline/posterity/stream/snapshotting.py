"""Taking snapshots: at once when the worker is keeping up, rarely under a backlog, and on through an outage."""

import asyncio
import logging
import time
from collections.abc import Mapping

from posterity.errors import UnavailableError
from posterity.store.cursor import Cursor
from posterity.store.database import Database
from posterity.stream.folding import Folding, wait_for_event
from posterity.stream.logs import fields
from posterity.stream.partition import Partition, Sealed
from posterity.stream.snapshot import write

_IDLE_CHECK_S = 5
"""How soon an idle worker notices that Postgres has been restored from a backup."""
_BACKLOG_PAUSE_S, _DRAIN_PAUSE_S = 30, 45
_REST_PER_SECOND_OF_WORK = 0.1
_HURRY_BYTES = 16 << 20

log = logging.getLogger(__name__)


class Snapshotting:
    def __init__(
        self,
        folding: Folding,
        database: Database,
        stored: Mapping[int, Cursor],
        goal: Mapping[str, int] | None,
        accept_loss: bool,
    ) -> None:
        """With a `goal` of marks, `run` returns once every partition, whoever owns it, is stored that far."""
        self.stored = dict(stored)
        self.succeeded_at = time.monotonic()
        """When Postgres was last found to be up to date with this worker, or made so."""
        self._folding, self._database, self._goal, self._accept_loss = folding, database, goal, accept_loss
        self._outage = False
        self._refreshed = False

    async def run(self) -> None:
        stale = True
        while not self._reached(self.stored):
            await self._await_turn(0.05 if stale else _IDLE_CHECK_S if self._goal is None else 0.5)
            began = time.monotonic()
            try:
                with self._folding.deferred():
                    await self.take()
                stale = not self._reached(self.stored) and await self._sweep()
            except UnavailableError as error:
                if not self._outage:
                    log.warning("snapshots are waiting: %s", error)
                self._outage, stale = True, True
                await asyncio.sleep(1)
            if not self._reached(self.stored):
                await asyncio.sleep(min(1, (time.monotonic() - began) * _REST_PER_SECOND_OF_WORK))
        if not self._refreshed:
            await asyncio.to_thread(self._database.refresh)

    async def take(self) -> None:
        self._folding.changed.clear()
        partitions = dict(self._folding.partitions)
        sealed = await self._folding.call(lambda: {number: each.seal() for number, each in partitions.items()})
        written = await asyncio.to_thread(self._write, sealed)
        for number, partition in partitions.items():
            if (cursor := written[number]) is not None:
                await self._folding.call(partition.confirm, cursor)
            elif self.stored[number].offset < partition.kept_from:
                await self._keep_again(partition, self.stored[number])
        if self._outage:
            log.info("snapshots have resumed")
        self._outage, self.succeeded_at = False, time.monotonic()

    async def _await_turn(self, idle_s: float) -> None:
        await wait_for_event(self._folding.changed, idle_s)
        pause_s = _BACKLOG_PAUSE_S if self._goal is None else _DRAIN_PAUSE_S
        while self._can_wait() and time.monotonic() - self.succeeded_at < pause_s:
            await asyncio.sleep(0.02)
        await self._folding.rested()

    def _can_wait(self) -> bool:
        """Under a backlog nobody expects fresh figures, and a drain needs only its last snapshot."""
        partitions = self._folding.partitions
        if any(partition.unsaved_bytes > _HURRY_BYTES for partition in partitions.values()):
            return False
        if self._goal is None:
            return self._folding.backlog
        cursors = {number: partition.cursor for number, partition in partitions.items()}
        return self._folding.owned != set() and not (self._folding.ready and self._reached(cursors))

    async def _sweep(self) -> bool:
        """Keys made stale by time or by a new prior, which need no hurry."""
        return self._folding.backlog or await asyncio.to_thread(self._database.sweep)

    def _write(self, sealed: Mapping[int, Sealed]) -> dict[int, Cursor | None]:
        if self._outage:
            self._database.prepare(reconfigure=False)  # it may have come back empty
        final = self._reached(self.stored | {number: each.cursor for number, each in sealed.items()})
        with self._database.snapshot(final=final) as transaction:
            stored = dict(transaction.cursors)
            written = {number: write(transaction, number, each, self._accept_loss) for number, each in sealed.items()}
        self.stored = stored | {number: cursor for number, cursor in written.items() if cursor is not None}
        self._refreshed = final
        return written

    async def _keep_again(self, partition: Partition, stored: Cursor) -> None:
        log.warning("Postgres has gone back in time", extra=fields(partition=partition.number, block=stored.offset))
        first, _ = (await self._folding.ranges())[partition.number]
        async for blocks in self._folding.read(partition.number, max(first, stored.offset), partition.kept_from):
            stored = await self._folding.call(partition.keep_again, blocks, stored)
        partition.kept_from = stored.offset
        self._folding.changed.set()

    def _reached(self, cursors: Mapping[int, Cursor]) -> bool:
        if self._goal is None or not cursors:
            return False
        return all(each.marks.get(origin, 0) >= end for each in cursors.values() for origin, end in self._goal.items())
