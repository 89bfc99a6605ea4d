"""How many intake processes a worker has: one, and more for as long as there is a backlog to decode."""

import asyncio
import os
import time
from collections.abc import Callable

from posterity.stream.intake_process import IntakeProcess

_MOST = 3
"""Folding keeps up with about this many."""
_CALM_S = 60


class Intakes:
    """They are ordinary members of the intake group, so Kafka shares the source partitions among them."""

    def __init__(self, first: IntakeProcess, begin: Callable[[IntakeProcess], None], source_partitions: int) -> None:
        self._begin = begin
        self._most = min(_MOST, os.cpu_count() or 1, source_partitions)
        self._running: dict[IntakeProcess, asyncio.Task[None]] = {}
        self._add(first)

    def reinforce(self) -> None:
        while len(self._running) < self._most:
            self._add(IntakeProcess())

    async def run(self, has_backlog: Callable[[], bool]) -> None:
        """Raises when one of them fails."""
        calm_since = busy_since = time.monotonic()
        while True:
            ended, _ = await asyncio.wait(self._running.values(), timeout=1, return_when=asyncio.FIRST_COMPLETED)
            for watch in ended:
                watch.result()
            now = time.monotonic()
            calm_since, busy_since = (now, busy_since) if has_backlog() else (calm_since, now)
            if now - busy_since > 3:
                self.reinforce()
            elif now - calm_since > _CALM_S and len(self._running) > 1:
                process, watch = self._running.popitem()
                watch.cancel()
                await asyncio.to_thread(process.close)

    def stop(self) -> None:
        for process, watch in self._running.items():
            watch.cancel()
            process.stop()

    def close(self) -> None:
        self.stop()
        for process in self._running:
            process.close()

    def _add(self, process: IntakeProcess) -> None:
        self._begin(process)
        self._running[process] = asyncio.create_task(process.watch())
