"""Jars from Maven, kept in `.cache/` under a hash of the pom that names them."""

import fcntl
import hashlib
import shutil
import sys
from pathlib import Path

from devkit import CACHE
from devkit.processes import call
from devkit.tools import require


def classpath(pom: Path) -> str:
    """A Java class path of all that `pom` depends on, fetched the first time."""
    require("Java", "Maven")
    folder = CACHE / f"{pom.parent.name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "maven.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            _fetch(pom, folder)
    return str(folder / "*")


def _fetch(pom: Path, folder: Path) -> None:
    print(f"Fetching the {pom.parent.name} jars with Maven, once...", file=sys.stderr)
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    call(["mvn", "-B", "-q", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"])
    partial.rename(folder)
