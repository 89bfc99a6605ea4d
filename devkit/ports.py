"""Loopback ports that stay free for a server, however long it takes to start and however often it restarts."""

import atexit
import random
import socket
from contextlib import ExitStack, suppress

from devkit import DevkitError

HOST = "127.0.0.1"
# Below the ports that a system gives to outgoing connections (from 32768 on Linux, and 49152 on macOS), any of which
# could take a port that was free a moment ago.
PORTS = range(20_000, 32_768)


def free_port() -> int:
    """Until this process ends it holds the UDP port of the same number, which keeps other callers from choosing it."""
    for port in random.SystemRandom().sample(PORTS, len(PORTS)):
        with suppress(OSError), ExitStack() as attempt:
            attempt.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((HOST, port))
            socket.create_server((HOST, port)).close()
            atexit.register(attempt.pop_all().close)
            return port
    raise DevkitError(f"No port from {PORTS[0]} to {PORTS[-1]} is free.")
