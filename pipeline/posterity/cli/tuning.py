"""Settings that libraries read as they are imported: their threads, and the allocators of Polars and of C."""

import os

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -2, -3, -8

_FOR_REPLAY = (
    {"_RJEM_MALLOC_CONF": "narenas:1,oversize_threshold:0,dirty_decay_ms:10000"},
    {_TRIM_THRESHOLD: 256 << 20, _TOP_PAD: 16 << 20, _MMAP_THRESHOLD: 32 << 20},
)
"""A replay churns through large arrays, so its threads share what they free rather than ask the kernel again."""

_FOR_WORKER = (
    {"_RJEM_MALLOC_CONF": "narenas:1", "POLARS_MAX_THREADS": "1"},
    {_TRIM_THRESHOLD: 32 << 20, _MMAP_THRESHOLD: 4 << 20},
)
"""Its processes share out the cores, so pools of threads would only get in one another's way.

It runs for months, so large arrays are mapped apart, where they cannot fragment the heap.
"""

_BY_COMMAND = {"replay": _FOR_REPLAY, "verify": _FOR_REPLAY, "run": _FOR_WORKER}


def tune(command: str) -> None:
    """What the user has set stands."""
    if command not in _BY_COMMAND:
        return
    import ctypes
    import platform

    variables, malloc_options = _BY_COMMAND[command]
    os.environ.update({"OPENBLAS_NUM_THREADS": "1"} | variables | os.environ)
    if platform.libc_ver()[0] == "glibc":
        for option, value in ({_ARENA_MAX: 1} | malloc_options).items():
            ctypes.CDLL(None).mallopt(option, value)
