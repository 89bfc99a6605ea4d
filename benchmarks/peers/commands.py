"""Prepares the stream peers, outside the timing. Each function gives a command that takes BROKERS OUT EVENTS."""

import os
import sys
from pathlib import Path

import psutil

from devkit import CACHE
from devkit.maven import classpath
from devkit.processes import call

_HERE = Path(__file__).parent


def java(project: str) -> list[object]:
    """The collector that is built for throughput, with half of the machine's memory."""
    jars, classes = classpath(_HERE / project / "pom.xml"), CACHE / "benchmarks" / project
    call(["javac", "-cp", jars, "-d", classes, *_HERE.glob("*.java"), _HERE / project / "Job.java"])
    heap_mb = psutil.virtual_memory().total // 2 >> 20
    return ["java", f"-Xmx{heap_mb}m", "-XX:+UseParallelGC", "-cp", f"{classes}{os.pathsep}{jars}", "Job"]


def python(module: str) -> list[object]:
    return [sys.executable, "-m", f"benchmarks.peers.{module}"]


def quix() -> list[object]:
    """In an environment of its own, since it needs an older confluent-kafka than Posterity does."""
    interpreter, uv = CACHE / "benchmarks" / "quix" / "bin" / "python", [sys.executable, "-m", "uv"]
    if not interpreter.exists():
        call([*uv, "venv", "--python", sys.executable, interpreter.parent.parent])
    call([*uv, "pip", "install", "--compile-bytecode", "--python", interpreter, "-r", _HERE / "quix-requirements.txt"])
    return [interpreter, *python("quix_job")[1:]]
