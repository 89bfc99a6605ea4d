"""How the tallies of a ledger are shown."""

import sys
from collections.abc import Mapping
from typing import Any, TextIO

from posterity.cli.output import warn
from posterity.ledger.ledger import RECORD_TALLIES


def group_tallies(tallies: Mapping[str, int]) -> dict[str, Any]:
    """`records`, in which every event is counted once, and the counts that stand beside them."""
    outside: dict[str, int] = {}
    skipped: dict[str, dict[str, int]] = {}
    for name, count in sorted(tallies.items()):
        match name.split(":", 2):
            case ["outside", metric] if count:
                outside[metric] = count
            case ["skipped", metric, reason] if count:
                skipped.setdefault(metric, {})[reason] = count
    return {
        "records": {name: tallies.get(name, 0) for name in RECORD_TALLIES},
        "unmatched": tallies.get("unmatched", 0),
        "conflicting": tallies.get("conflicting", 0),
        "outside": outside,
        "skipped": skipped,
    }


def show_tallies(tallies: Mapping[str, int], file: TextIO | None = None) -> None:
    """Print the tallies, to standard error unless told otherwise, and warn of conflicting duplicates."""
    groups = group_tallies(tallies)
    lines = [("records", ", ".join(f"{count:,} {name}" for name, count in groups["records"].items()))]
    if groups["unmatched"]:
        lines.append(("unmatched", f"{groups['unmatched']:,} outcomes whose impression is unknown"))
    lines += [("outside", f"{count:,} outcomes outside the window of {m}") for m, count in groups["outside"].items()]
    for metric, reasons in groups["skipped"].items():
        lines += [("skipped", f"{count:,} in {metric}: {reason}") for reason, count in reasons.items()]
    for label, text in lines:
        print(f"{label:<10} {text}", file=file or sys.stderr)
    warn_of_conflicts(tallies)


def warn_of_conflicts(tallies: Mapping[str, int]) -> None:
    if count := tallies.get("conflicting", 0):
        warn(
            f"{count:,} conflicting duplicates share an id with another event but differ in more than time, and were "
            "not counted. This usually means that id names a field that is not unique."
        )
