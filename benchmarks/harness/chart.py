"""Speed and memory of the live job and the replay, from the saved figures."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from benchmarks.harness import results
from benchmarks.harness.results import Row
from devkit import DevkitError

OURS, THEIRS = "#2563eb", "#a8b0bd"
PANELS = {"stream": "Live, from Kafka", "replay": "Replay, from files"}
UNITS = {"events/s": "events a second (more is better)", "peak MB": "peak memory, MB (less is better)"}


def draw(path: Path, scale: float) -> None:
    """The format follows the suffix: .svg or .png."""
    saved = {name: rows for name in PANELS if (rows := results.load(name, scale))}
    if not saved:
        raise DevkitError(f"There are no saved figures of stream or replay at scale {scale:g}: run those first.")
    bars = {name: _bars(name, rows) for name, rows in saved.items()}
    heights = [len(each) + 1 for each in bars.values()]
    plt.rcParams |= {"font.size": 10, "svg.hashsalt": "posterity"}
    figure, axes = plt.subplots(
        len(bars), 2, figsize=(10, 0.32 * sum(heights) + 0.6), height_ratios=heights, squeeze=False, sharey="row"
    )
    for pair, (name, labelled) in zip(axes, bars.items(), strict=True):
        for axis, (unit, meaning) in zip(pair, UNITS.items(), strict=True):
            _panel(axis, {label: by_unit[unit] for label, by_unit in labelled.items()}, f"{PANELS[name]}: {meaning}")
    figure.tight_layout()
    figure.savefig(path, dpi=150, facecolor="white", metadata={"Date": None})


def _bars(name: str, rows: list[Row]) -> dict[str, dict[str, Row]]:
    bars: dict[str, dict[str, Row]] = {}
    for row in rows:
        label = f"{row['case']}: {row['subject']}"
        bars.setdefault(label, {})[row["unit"]] = row

    def order(label: str) -> tuple[str, float]:
        speed = bars[label]["events/s"]
        return speed["case"] if name == "replay" else "", -speed["value"]

    return {label: bars[label] for label in sorted(bars, key=order)}


def _panel(axis: Axes, rows: dict[str, Row], title: str) -> None:
    colours = [OURS if row["subject"] == "posterity" else THEIRS for row in rows.values()]
    drawn = axis.barh(list(rows), [row["value"] for row in rows.values()], color=colours, height=0.7)
    axis.bar_label(drawn, [results.figure(row) for row in rows.values()], padding=3)
    axis.set_title(title, loc="left", fontsize=10)
    axis.set(xticks=[], ylim=(len(rows) - 0.5, -0.5), xmargin=0.25, frame_on=False)
    axis.tick_params(left=False)
