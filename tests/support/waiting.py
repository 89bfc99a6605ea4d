"""Waiting for another process to get somewhere."""

import time


def eventually(probe, seconds=60):
    """The first true value that `probe()` returns."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} seconds"
        time.sleep(0.1)
    return value
