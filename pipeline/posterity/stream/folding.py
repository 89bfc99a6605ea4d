"""The partitions that a worker owns: recovering them, and feeding each its blocks in order with none missing."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from posterity.errors import PosterityError, UnavailableError
from posterity.ledger.layout import Layout
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.internal import names_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.failures import OffsetGoneError
from posterity.stream.kafka.fetch import read_ranges
from posterity.stream.logs import fields
from posterity.stream.messages import Logged
from posterity.stream.partition import Partition
from posterity.stream.snapshot import check_log
from posterity.stream.window import Window

_T = TypeVar("_T")
_TICK_S = 2
_GATHER_S = 0.01
"""For the rest of a round's blocks to arrive."""
_BATCH_BYTES = 32 << 20
"""Under a backlog, blocks wait until there are this many in all: large batches cost less for each event."""
_MOST_UNSAVED_BYTES = 64 << 20

log = logging.getLogger(__name__)


class Folding:
    def __init__(self, connection: Connection, admin: Any, layout: Layout, log_id: str, folder: Path) -> None:
        self.partitions: dict[int, Partition] = {}
        """Those that are recovered. Change one only through `call`."""
        self.owned: set[int] | None = None
        self.changed = asyncio.Event()
        self._connection, self._admin = connection, admin
        self._layout, self._log_id, self._folder = layout, log_id, folder
        self._topic = names_of(layout.config).blocks
        self._table: Mapping[bytes, bytes] | None = None
        self._queues: dict[int, list[Logged]] = {}
        self._wake, self._room, self._resting = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._resting.set()
        self._backlog, self._received_at, self._deferring = False, 0.0, False
        self._thread = ThreadPoolExecutor(1, "fold")
        self._fault: BaseException | None = None

    @property
    def ready(self) -> bool:
        return self.owned is not None and self.owned == self.partitions.keys()

    @property
    def backlog(self) -> bool:
        """Whether intake, in this worker or another, has just said that much more is waiting."""
        return self._backlog and time.monotonic() - self._received_at < 2 * _TICK_S

    def assigned(self, partitions: set[int]) -> None:
        self.owned, self._table = partitions, None
        self.partitions = {number: kept for number, kept in self.partitions.items() if number in partitions}
        self._queues = {number: self._queues.get(number, []) for number in partitions}
        log.info("assigned", extra=fields(partitions=sorted(partitions)))

    def recovered(self, table: Mapping[bytes, bytes]) -> None:
        self._table = table
        self._wake.set()

    async def received(self, partition: int, block: Logged) -> None:
        """A block that finds no room in time is dropped, to be fetched when its turn comes."""
        self._received_at = time.monotonic()
        if self._queued_bytes() >= _BATCH_BYTES:
            self._room.clear()
            await wait_for_event(self._room, _TICK_S)
        if partition in self._queues and self._queued_bytes() < _BATCH_BYTES:
            self._queues[partition].append(block)
        self._backlog = block.message().backlog
        if not self._backlog or self._queued_bytes() >= _BATCH_BYTES:
            self._wake.set()

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Meanwhile blocks wait for a tick or a full batch, since most of what a small fold costs is overhead."""
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
            if self._queued_bytes() and not self._backlog:
                self._resting.clear()
                self._wake.set()

    async def rested(self) -> None:
        """Wait, for a tick at most, until the partitions have all had their turn."""
        await wait_for_event(self._resting, _TICK_S)

    async def call(self, work: Callable[..., _T], *args: Any) -> _T:
        """Run something in the one thread that changes partitions.

        A fault may leave one with its offset past events that it never counted, so every later call fails alike. A
        checkpoint may already be queued, and a stop takes one though nobody awaits the fold under way.
        """

        def unless_spoiled() -> _T:
            if self._fault is not None:
                raise self._fault
            try:
                return work(*args)
            except BaseException as error:
                self._fault = error
                raise

        return await asyncio.get_running_loop().run_in_executor(self._thread, unless_spoiled)

    async def run(self) -> None:
        """Any exception ends the worker, since a partition may be half changed."""
        ends: dict[int, int] = {}
        folded = looked = time.monotonic()
        while True:
            await wait_for_event(self._wake, _TICK_S)
            await asyncio.sleep(_GATHER_S)
            self._wake.clear()
            if self._deferring and time.monotonic() - folded < _TICK_S and self._queued_bytes() < _BATCH_BYTES:
                self._resting.set()
                continue
            self._resting.clear()
            try:
                before = self._offsets()
                for number in sorted(self._queues):
                    await self._advance(number, ends.get(number, 0))
                if self._offsets() != before:  # only now, so that one snapshot takes a whole round
                    self.changed.set()
                if time.monotonic() - looked >= _TICK_S:  # Faust may never deliver the last blocks
                    ends = {number: end for number, (_, end) in (await self.ranges()).items()}
                    looked = time.monotonic()
            except UnavailableError as error:
                log.warning("folding is waiting: %s", error)
            folded = time.monotonic()
            self._resting.set()

    async def ranges(self) -> dict[int, tuple[int, int]]:
        return {number: span for (_, number), span in (await topics.offset_ranges(self._admin, [self._topic])).items()}

    async def read(self, number: int, start: int, end: int) -> AsyncIterator[list[Logged]]:
        """Blocks from the topic itself, in batches."""
        try:
            async for records in read_ranges(self._connection, {(self._topic, number): (start, end)}, ["timestamps"]):
                assert records.timestamps_ms is not None
                yield list(map(Logged, records.offsets.tolist(), records.timestamps_ms.tolist(), records.values))  # type: ignore[arg-type]
        except OffsetGoneError as gone:
            raise PosterityError(
                f'Block {gone.offset} is gone from partition {number} of "{self._topic}": another worker has moved on, '
                "so start this one again; if that fails too, the pipeline's own topics were cut."
            ) from None

    async def _advance(self, number: int, end: int) -> None:
        partition = self.partitions.get(number) or await self._recover(number)
        if partition is None or number not in self._queues or partition.unsaved_bytes > _MOST_UNSAVED_BYTES:
            return
        queued = {block.offset: block for block in self._queues[number]}
        self._queues[number] = []
        self._room.set()
        end = max(end, max(queued, default=-1) + 1)
        while partition.offset < end and self.partitions.get(number) is partition:
            offset, run = partition.offset, []
            while offset in queued:
                run.append(queued.pop(offset))
                offset += 1
            if run:
                await self.call(partition.fold, run)
                continue
            async for blocks in self.read(number, offset, min((at for at in queued if at > offset), default=end)):
                await self.call(partition.fold, blocks)
                self.changed.set()
                if partition.unsaved_bytes > _MOST_UNSAVED_BYTES:
                    return

    async def _recover(self, number: int) -> Partition | None:
        if self._table is None or number not in self._queues:
            return None
        began = time.monotonic()
        checkpoint = await self.call(Checkpoint.recover, self._layout.config, self._log_id, number, self._table)
        check_log(checkpoint.cursor, self._log_id)
        partition = Partition(self._layout, number, Window(self._layout, self._folder), checkpoint)
        async for blocks in self.read(number, partition.window_start, partition.offset):
            await self.call(partition.restore, blocks)
        if number not in self._queues:
            return None
        self.partitions[number] = partition
        if self.ready:
            self._table = None
        self.changed.set()
        seconds = round(time.monotonic() - began, 2)
        log.info("recovered", extra=fields(partition=number, block=partition.offset, seconds=seconds))
        return partition

    def _offsets(self) -> list[int]:
        return [partition.offset for partition in self.partitions.values()]

    def _queued_bytes(self) -> int:
        return sum(len(block.value) for queue in self._queues.values() for block in queue)


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
