"""Threads for slow requests, so that the event loop stays free for choices."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from posterity.web.refusal import Refusal

BACKLOG = 64


def give_way() -> None:
    """Let the event loop go before this thread and those that it starts. Only Linux has a niceness for each thread."""
    if sys.platform == "linux":
        os.nice(10)


class Lane:
    """A few threads and a bounded queue. Work whose caller has hung up is dropped from the queue."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, initializer=give_way)
        self._waiting = 0

    async def run(self, work: Callable[[], bytes]) -> bytes:
        if self._waiting >= BACKLOG:
            raise Refusal(429, f"{BACKLOG} slow requests are already waiting; try again in a moment.")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1
