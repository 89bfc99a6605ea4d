"""Time and memory of whole commands, start-up included."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from statistics import median
from typing import Any, NamedTuple

import psutil

from benchmarks.harness.results import Row, row
from devkit import DevkitError
from devkit.processes import Guard

_SAMPLE_S = 0.02
_SAMPLES_A_CENSUS = 20


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Resident memory, mapped files included."""
    own_mb: float
    """Resident memory that no file backs, which the system cannot take back."""

    def rows(self, case: str, subject: str, events: int) -> Iterator[Row]:
        yield row(case, subject, events / self.seconds, "events/s")
        for value, unit in zip(self, ("s", "CPU s", "peak MB", "own MB"), strict=True):
            yield row(case, subject, value, unit)


def measure(command: Sequence[object], **options: Any) -> Usage:
    """Runs a command to its end. Memory is sampled. It and the CPU time include the processes that it starts."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log, **options)
        guard, sampler = Guard('kill -s KILL "$1"', child.pid), _Sampler(child.pid)
        sampler.start()
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        guard.dismiss()
        sampler.finish()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            raise DevkitError(f"{' '.join(words)} failed:\n{log.read().decode(errors='replace')[-4000:]}")
    cpu_seconds = max(used.ru_utime + used.ru_stime, sum(sampler.cpu_seconds.values()))
    return Usage(seconds, cpu_seconds, sampler.peak / 1e6, sampler.own / 1e6)


def median_usage(runs: Iterable[Usage]) -> Usage:
    return Usage(*map(median, zip(*runs, strict=True)))


def median_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


def chosen(names: Iterable[str], only: Sequence[str]) -> list[str]:
    """The names that `--only` lists, or all if it lists none of them."""
    names = list(names)
    return [name for name in names if name in only] or names


def family_of(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


class _Sampler(threading.Thread):
    """The kernel's totals would not do: a peak is inherited, and CPU time leaves out children not waited for."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._pid, self._finished = pid, threading.Event()
        self.peak = self.own = 0
        self.cpu_seconds: dict[int, float] = {}

    def run(self) -> None:
        while not self._finished.is_set():
            with suppress(psutil.Error):
                self._sample(family_of(self._pid))

    def finish(self) -> None:
        self._finished.set()
        self.join()

    def _sample(self, family: list[psutil.Process]) -> None:
        for _ in range(_SAMPLES_A_CENSUS):
            if self._finished.wait(_SAMPLE_S):
                return
            self.cpu_seconds |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            sizes = [process.memory_info() for process in family]
            self.peak = max(self.peak, sum(size.rss for size in sizes))
            self.own = max(self.own, sum(size.rss - getattr(size, "shared", 0) for size in sizes))
