"""Finds Java, Maven and Postgres, or names the one command that installs those that are missing."""

from __future__ import annotations  # make runs this before it has checked the version of Python

import os
import re
import shutil
import subprocess
from pathlib import Path

from devkit import DevkitError

OLDEST_JAVA = 17

PACKAGES = {
    "apt-get": {"Java": "default-jdk-headless", "Maven": "maven", "Postgres": "postgresql"},
    "dnf": {"Java": "java-latest-openjdk-devel", "Maven": "maven", "Postgres": "postgresql-server"},
    "brew": {"Java": "openjdk", "Maven": "maven", "Postgres": "postgresql"},
    "conda": {"Java": "openjdk", "Maven": "maven", "Postgres": "postgresql"},
}
INSTALL = {
    "apt-get": "sudo apt-get install -y",
    "dnf": "sudo dnf install -y",
    "brew": "brew install",
    "conda": "conda install -c conda-forge",
}


def postgres_folder() -> Path | None:
    """Where the server's programs are. Debian keeps them off the PATH, in a folder per major version."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


def has_java() -> bool:
    if not shutil.which("java"):
        return False
    version = re.search(r'version "(\d+)', subprocess.run(["java", "-version"], capture_output=True, text=True).stderr)
    return version is not None and int(version[1]) >= OLDEST_JAVA


def missing() -> list[str]:
    found = {"Java": has_java(), "Maven": shutil.which("mvn"), "Postgres": postgres_folder()}
    return [tool for tool, there in found.items() if not there]


def require(*tools: str) -> None:
    """Fails if one of `tools` is missing, with a command that installs everything that is."""
    absent = missing()
    if not set(tools) & set(absent):
        return
    manager = next((name for name in PACKAGES if shutil.which(name)), "conda")
    command = " ".join([INSTALL[manager], *(PACKAGES[manager][tool] for tool in absent)])
    if os.geteuid() == 0:
        command = command.removeprefix("sudo ")
    names = ", ".join(f"Java {OLDEST_JAVA} or later" if tool == "Java" else tool for tool in absent)
    raise DevkitError(f"This needs {names}. Install with: {command}")


if __name__ == "__main__":
    try:
        require("Java", "Maven", "Postgres")
    except DevkitError as error:
        raise SystemExit(str(error)) from None
