"""Settings for the allocators of Polars and of C, which NumPy uses."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -2, -3, -8


def reuse_memory() -> None:
    """A replay churns through large arrays, so its threads share what they free rather than ask the kernel again."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,oversize_threshold:0,dirty_decay_ms:10000")
    if platform.libc_ver()[0] == "glibc":
        sizes = {_TRIM_THRESHOLD: 256 << 20, _TOP_PAD: 16 << 20, _MMAP_THRESHOLD: 32 << 20, _ARENA_MAX: 1}
        for option, size in sizes.items():
            ctypes.CDLL(None).mallopt(option, size)
