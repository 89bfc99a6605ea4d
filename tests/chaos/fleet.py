"""Workers, and a supervisor that restarts any that exits."""

import itertools
import os
import re
import signal
import threading
from collections import Counter
from contextlib import suppress

from devkit.processes import Process

_RESTART_PAUSE_S = 0.5
_STOP_S = 45


class Fleet:
    """`size` workers in numbered slots. `exits` counts those that ended by themselves, by their last words."""

    def __init__(self, program, posterity, disk):
        self._program, self._posterity, self._disk = program, posterity, disk
        self._workers, self._starts = {}, itertools.count()
        self._lock, self._closed = threading.RLock(), threading.Event()
        self.size, self.exits = 0, Counter()
        threading.Thread(target=self._supervise, daemon=True).start()

    @property
    def workers(self):
        with self._lock:
            return dict(self._workers)

    def state_folder(self, slot):
        return self._disk.folder / f"worker-{slot}"

    def scale(self, size):
        """Those that go get SIGTERM."""
        with self._lock:
            self.size = size
            leaving = [self._workers.pop(slot) for slot in list(self._workers) if slot >= size]
            self._fill()
        for worker in leaving:
            signal_all(worker, signal.SIGCONT)
            if worker.stop(seconds=_STOP_S):
                self._note_exit(worker, "on SIGTERM, ")

    def kill(self, slot, whole=True):
        """The worker with its intake process, or alone."""
        with self._lock:
            if worker := self._workers.pop(slot, None):
                signal_all(worker, signal.SIGKILL if whole else signal.SIGCONT)
                worker.kill()

    def close(self):
        self._closed.set()
        with self._lock:
            self.size = 0
            for slot in list(self._workers):
                self.kill(slot)

    def _supervise(self):
        while not self._closed.wait(_RESTART_PAUSE_S):
            with self._lock:
                for slot, worker in list(self._workers.items()):
                    if not worker.running:
                        self._note_exit(self._workers.pop(slot))
                self._fill()

    def _fill(self):
        for slot in range(self.size):
            if slot not in self._workers:
                folder, log = self._posterity.folder, f"worker-{next(self._starts):03}-in-slot-{slot}.log"
                command = [*self._program, "run", "--state", self.state_folder(slot), "--checkpoint-every", 3]
                self._workers[slot] = Process(command, folder / log, cwd=folder, env=self._posterity.env)

    def _note_exit(self, worker, when=""):
        last = next(reversed(worker.output.strip().splitlines()), "")
        self.exits[f"{when}status {worker.wait()}: {re.sub(r'/[^ ]+|[0-9][0-9TZ:.-]*', '_', last)[:110]}"] += 1


def signal_all(worker, number):
    """A worker leads a process group, which holds only it and its intake."""
    with suppress(ProcessLookupError):
        if worker.running:
            os.killpg(worker.pid, number)
