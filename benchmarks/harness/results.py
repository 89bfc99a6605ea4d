"""Saved figures: a JSON file per benchmark and scale, in which a new row replaces the one it repeats."""

import json
import os
import platform
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from devkit import CACHE

FOLDER = CACHE / "benchmarks" / "results"
Row = dict[str, Any]


def row(case: str, subject: str, value: float, unit: str) -> Row:
    return {"case": case, "subject": subject, "value": value, "unit": unit}


def load(name: str, scale: float) -> list[Row]:
    path = _path(name, scale)
    return json.loads(path.read_text()) if path.exists() else []


def save(name: str, scale: float, new: Row) -> None:
    stamped = new | {"measured": datetime.now(UTC).isoformat(timespec="seconds"), "hardware": hardware()}
    rows = {(each["case"], each["subject"], each["unit"]): each for each in [*load(name, scale), stamped]}
    FOLDER.mkdir(parents=True, exist_ok=True)
    _path(name, scale).write_text(json.dumps(list(rows.values()), indent=1))


def table(rows: list[Row]) -> str:
    """Markdown, with a line per case and subject and a column per unit."""
    units = list(dict.fromkeys(each["unit"] for each in rows))
    cases = list(dict.fromkeys(each["case"] for each in rows))
    figures: dict[tuple[str, str], dict[str, str]] = {}
    for each in sorted(rows, key=lambda each: cases.index(each["case"])):
        figures.setdefault((each["case"], each["subject"]), {})[each["unit"]] = figure(each)
    lines = [["case", "subject", *units]]
    lines += [[*names, *(by_unit.get(unit, "") for unit in units)] for names, by_unit in figures.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def figure(row: Row) -> str:
    """Three significant digits."""
    rounded = float(f"{row['value']:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:g}"


def hardware() -> str:
    memory_gib = psutil.virtual_memory().total / 2**30
    return f"{os.cpu_count()} cores, {memory_gib:.0f} GiB, {platform.machine()}, Python {platform.python_version()}"


def _path(name: str, scale: float) -> Path:
    return FOLDER / f"{name}-{scale:g}.json"
