"""Listening, until told to stop."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable

import uvloop
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

from posterity.errors import ConfigError
from posterity.web.app import Handler, application
from posterity.web.follower import Follower
from posterity.web.guard import Guard

_SWITCH_SECONDS = 0.0001
"""The event loop waits this long for the interpreter at each system call while a thread computes: 5 ms by default."""


def serve(follower: Follower, guard: Guard, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or SIGINT, once the requests under way are answered. `announce` gets the address."""
    app = application(follower, guard)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # Or each full collection would pause choices to walk the objects of every imported library.
    with follower.running():
        uvloop.run(_listen(app, host, port, announce))


async def _listen(app: Handler, host: str, port: int, announce: Callable[[str], None]) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    log = logging.getLogger(__name__)
    log.addFilter(_quotes_no_request)
    server = web.Server(app, logger=log, access_log=None, handler_cancellation=True, auto_decompress=False)
    runner = web.ServerRunner(server, shutdown_timeout=5)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, backlog=1024).start()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ConfigError(f"Cannot listen on {host}, port {port} ({reason}): name another --host or --port.") from None
    announce(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}")
    await stop.wait()
    await runner.cleanup()


def _quotes_no_request(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed header with its text, which may be the token. The client is told in any case."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
