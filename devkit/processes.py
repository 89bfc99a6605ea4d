"""Child processes and scratch folders that do not outlive this process, however it ends."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from devkit import DevkitError

_TROUBLE = re.compile(r"^.*(?:\bERROR\b|\bFATAL\b|Caused by: ).*", re.MULTILINE)


def answers(url: str) -> bool:
    """Whether a local HTTP server says that all is well."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
            return True
    except OSError:
        return False


def exit_on_sigterm() -> None:
    """Makes SIGTERM unwind the stack as Ctrl-C does, so that servers are gone before the process is."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


class Guard:
    """A shell that runs `script` when this process dies, even by SIGKILL: its standard input closes then."""

    def __init__(self, script: str, argument: object) -> None:
        self._shell = subprocess.Popen(
            ["sh", "-c", f"read _; {script}", "guard", str(argument)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def dismiss(self) -> None:
        if self._shell.returncode is None:
            self._shell.kill()
            self._shell.communicate()


class Scratch:
    """A temporary folder."""

    def __init__(self, label: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=f"posterity-{label}-"))
        self._guard = Guard('sleep 2; rm -rf "$1"', self.path)  # the wait lets its server die first

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._guard.dismiss()


class Server(ABC):
    """Entering sets it up in a scratch `folder`. Leaving, or failing to enter, kills it and deletes that."""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = stack.enter_context(Scratch(type(self).__name__.lower()))
            stack.callback(self.kill)
            self._set_up()
            self._clean_up = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._clean_up.close()

    @abstractmethod
    def kill(self) -> None:
        """Ends at once whatever has started."""

    @abstractmethod
    def _set_up(self) -> None:
        """Returns once it serves."""


class Process:
    """A background command that appends its output to `log`. Ctrl-C does not reach it: its owner stops it."""

    def __init__(self, command: Sequence[object], log: Path, *, last_signal: str = "KILL", **options: Any) -> None:
        self.log = log
        self._last_signal = signal.Signals[f"SIG{last_signal}"]
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )
        self.pid = self._child.pid
        self._guard = Guard(f'kill -s {last_signal} "$1"; kill -s CONT -- "-$1"', self.pid)

    @property
    def running(self) -> bool:
        if self._child.poll() is None:
            return True
        self._guard.dismiss()  # the pid may be reused from now on
        return False

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def signal(self, number: int) -> None:
        if self.running:
            os.kill(self.pid, number)

    def freeze(self) -> None:
        """Pauses the process's group, as a suspended machine would. Postgres's backends each have their own."""
        self._signal_group(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_group(signal.SIGCONT)

    def _signal_group(self, number: int) -> None:
        if self._child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)

    def wait(self, seconds: float | None = None) -> int:
        """The exit code. Raises `subprocess.TimeoutExpired` if the process is still running after `seconds`."""
        code = self._child.wait(seconds)
        self._guard.dismiss()
        return code

    def stop(self, number: int = 15, seconds: float = 60) -> int:
        """Asks the process to end, with SIGTERM unless told otherwise, and kills it after `seconds`."""
        self.signal(number)
        self.resume()
        with suppress(subprocess.TimeoutExpired):
            return self.wait(seconds)
        return self.kill()

    def kill(self) -> int:
        self.signal(self._last_signal)
        self.resume()
        return self.wait()

    def wait_until(self, ready: Callable[[], object], what: str, seconds: float = 120) -> None:
        """Polls `ready`, and fails with the log's last errors and its end if the process dies or time runs out."""
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                errors = "\n".join(_TROUBLE.findall(self.output)[-5:]) or "none"
                raise DevkitError(f"Gave up waiting for {what}. Its log ends:\n{self.output[-3000:]}\nErrors: {errors}")
            time.sleep(0.1)


def call(command: Sequence[object], **options: Any) -> str:
    """Runs a command to its end and returns its standard output."""
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if done.returncode:
        raise DevkitError(f"{Path(words[0]).name} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return str(done.stdout)
