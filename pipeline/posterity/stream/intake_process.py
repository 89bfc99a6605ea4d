"""Intake runs in a child of the worker, so that decoding and folding each have an interpreter, and so a core.

The parent sends orders on standard input and closes it to stop the child, which therefore never outlives it. A fault
comes back on standard output.
"""

import asyncio
import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from posterity.errors import PosterityError
from posterity.stream.logs import configure_logs

if TYPE_CHECKING:
    from posterity.stream.intake import Orders
    from posterity.stream.kafka.connection import Connection

_STOP_TIMEOUT_S = 5


class IntakeProcess:
    """Create it early: it loads its libraries while the worker loads its own."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._child.stdin is not None
        self._input = self._child.stdin

    def begin(self, connect: Callable[[], "Connection"], orders: "Orders", log_format: str) -> None:
        """`connect` must pickle."""
        pickle.dump((connect, orders, log_format), self._input)
        self._input.flush()

    async def watch(self) -> None:
        """Raises when the child ends."""
        output = asyncio.StreamReader()
        await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(output), self._child.stdout
        )
        raise PosterityError((await output.read()).decode() or "The intake process has ended unexpectedly.")

    def stop(self) -> None:
        with suppress(BrokenPipeError):
            self._input.close()

    def close(self) -> None:
        self.stop()
        try:
            self._child.wait(_STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()


def _main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    from posterity.stream.intake import run_intake

    async def until_closed(connection: "Connection", orders: "Orders") -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(run_intake(connection, orders))
        loop.add_reader(sys.stdin, lambda: (loop.remove_reader(sys.stdin), task.cancel()))
        await task

    with suppress(EOFError, asyncio.CancelledError):
        connect, orders, log_format = pickle.load(sys.stdin.buffer)
        configure_logs(log_format)
        gc.freeze()
        try:
            asyncio.run(until_closed(connect(), orders))
        except PosterityError as error:
            print(error, end="", flush=True)
    os._exit(0)


if __name__ == "__main__":
    _main()
