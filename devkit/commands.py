"""Runs the `posterity` command as a user would, in a process of its own."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from devkit import DevkitError
from devkit.processes import Process

PROGRAM = (sys.executable, "-m", "posterity")


class Posterity:
    """Runs commands in `folder`, against the given servers and no others. Leaving kills those still running."""

    def __init__(self, folder: Path, *, brokers: str | None = None, database_url: str | None = None) -> None:
        self.folder = folder
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("POSTERITY_")}
        connections = {"POSTERITY_BROKERS": brokers, "POSTERITY_DATABASE_URL": database_url}
        self.env |= {key: value for key, value in connections.items() if value}
        self._started: list[Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._started:
            process.kill()

    def __call__(
        self,
        *args: object,
        check: bool = True,
        env: Mapping[str, str] | None = None,
        input: str = "",
        timeout: float | None = 300,
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end. Unless `check` is off, a failure raises an error that shows what it printed."""
        words = [str(arg) for arg in args]
        done = subprocess.run(
            [*PROGRAM, *words],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        if check and done.returncode:
            raise DevkitError(f"posterity {' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def start(self, *args: object, env: Mapping[str, str] | None = None) -> Process:
        """Starts a command, such as a worker or the dashboard, in the background."""
        log = self.folder / f"{args[0]}-{len(self._started)}.log"
        self._started.append(Process([*PROGRAM, *args], log, cwd=self.folder, env={**self.env, **(env or {})}))
        return self._started[-1]
