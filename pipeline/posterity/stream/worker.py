"""A worker: intake, the Faust agent, folding, checkpoints and snapshots, from start to clean stop."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from posterity.config import Config
from posterity.errors import UnavailableError
from posterity.ledger.layout import Layout
from posterity.store.database import Database
from posterity.store.errors import NoPipelineError
from posterity.stream.intake import Orders
from posterity.stream.intake_process import IntakeProcess
from posterity.stream.intakes import Intakes
from posterity.stream.internal import create_internal, names_of, origin_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.lag import lag_of
from posterity.stream.logs import fields
from posterity.stream.snapshot import check_log
from posterity.stream.vacuuming import keep_vacuuming

_LONG_BACKLOG = 2_000_000
_STOP_STEP_S = 8
_LONGEST_REBALANCE_S = 300

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    state: Path
    drain: bool
    accept_loss: bool
    checkpoint_every_s: float
    metrics_address: tuple[str, int] | None
    log_format: str
    on_progress: Callable[[float, float | None], None]


async def run_worker(
    config: Config, connect: Callable[[], Connection], database: Database, intake: IntakeProcess, options: Options
) -> bool:
    """Until SIGTERM or SIGINT, or the end of a drain. Returns whether a drain was completed."""
    layout, connection = Layout(config), connect()
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with connection.admin() as admin:
        sources = await topics.describe(admin, config.topics)
        ranges = await topics.offset_ranges(admin, config.topics)
        if not _is_registered(database):
            from posterity.stream.first_look import check_fields

            with suppress(UnavailableError):  # intake waits for a Schema Registry that is away
                await check_fields(connection, layout, ranges)
        database.prepare()
        log_id, cursors = await create_internal(admin, config), database.cursors()
        for cursor in cursors.values():
            check_log(cursor, log_id)
        orders = Orders(config, log_id, sources, cursors, options.accept_loss)
        spans = {origin_of(sources[topic], partition): span for (topic, partition), span in ranges.items()}
        shared = sources[config.impressions.topic].partitions
        with closing(Intakes(intake, lambda each: each.begin(connect, orders, options.log_format), shared)) as intakes:
            if sum(end - max(start, cursors[0].marks.get(at, 0)) for at, (start, end) in spans.items()) > _LONG_BACKLOG:
                intakes.reinforce()
            return await _Worker(layout, connection, admin, database, orders, spans, options).run(intakes, stopping)


def _is_registered(database: Database) -> bool:
    try:
        database.state()
    except NoPipelineError:
        return False
    return True


class _Worker:
    def __init__(
        self,
        layout: Layout,
        connection: Connection,
        admin: Any,
        database: Database,
        orders: Orders,
        spans: Mapping[str, tuple[int, int]],
        options: Options,
    ) -> None:
        # Faust is slow to import, and intake is already at work.
        from posterity.stream.agent import Agent
        from posterity.stream.checkpointing import Checkpointing
        from posterity.stream.folding import Folding
        from posterity.stream.snapshotting import Snapshotting

        config = layout.config
        goal = {origin: end for origin, (_, end) in spans.items()} if options.drain else None
        self._config, self._admin, self._spans, self._options = config, admin, spans, options
        self._database = database
        self._folding = Folding(connection, admin, layout, orders.log_id, options.state)
        self._agent = Agent(connection, config, options.state, self._folding)
        self._checkpointing = Checkpointing(self._folding, self._agent, admin, names_of(config).blocks)
        self._snapshotting = Snapshotting(self._folding, database, orders.cursors, goal, options.accept_loss)
        gc.freeze()

    async def run(self, intakes: Intakes, stopping: asyncio.Event) -> bool:
        async with AsyncExitStack() as stack:
            if self._options.metrics_address:
                from posterity.stream.monitoring import Monitor

                monitor = Monitor(self._folding, self._snapshotting, self._lag)
                await stack.enter_async_context(monitor.serving(*self._options.metrics_address))
            stack.push_async_callback(lambda: _attempt(self._agent.stop(), "leaving the group"))
            log.info("started", extra=fields(pipeline=self._config.name))
            snapshots = asyncio.create_task(self._snapshotting.run())
            intaking = intakes.run(lambda: self._folding.backlog)
            others = (self._agent.run(), self._folding.run(), self._watch(), intaking, stopping.wait())
            checkpoints = self._checkpointing.run(self._options.checkpoint_every_s)
            tasks = [snapshots, *map(asyncio.create_task, (*others, checkpoints, keep_vacuuming(self._database)))]
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()
            intakes.stop()
            for task in ended:
                task.result()  # after a fault nothing more is written
            if snapshots not in ended:
                await _attempt(self._snapshotting.take(), "the last snapshot")
            await _attempt(self._checkpointing.take(), "the last checkpoint")
            log.info("drained" if snapshots in ended else "stopped")
            return snapshots in ended

    async def _watch(self) -> None:
        """Shows a drain's progress, and ends a worker whose Faust has hung in a rebalance."""
        settled_at = time.monotonic()
        total = sum(end - start for start, end in self._spans.values())
        while True:
            await asyncio.sleep(0.5)
            if not self._agent.rebalancing:
                settled_at = time.monotonic()
            elif time.monotonic() - settled_at > _LONGEST_REBALANCE_S:
                raise UnavailableError(f"A rebalance has not ended in {_LONGEST_REBALANCE_S} seconds.")
            if self._options.drain and (partition := next(iter(self._folding.partitions.values()), None)):
                marks = partition.cursor.marks
                done = sum(min(end, marks.get(origin, start)) - start for origin, (start, end) in self._spans.items())
                self._options.on_progress(done, total)

    async def _lag(self) -> Mapping[str, int]:
        return await asyncio.wait_for(lag_of(self._admin, self._config, self._snapshotting.stored), 3)


async def _attempt(step: Coroutine[Any, Any, None], what: str) -> None:
    """A step of stopping. None is needed for exactness, so an outage may cut it short."""
    with suppress(asyncio.CancelledError):
        try:
            await asyncio.wait_for(step, _STOP_STEP_S)
        except (TimeoutError, UnavailableError):
            log.warning("%s was left undone", what)
