"""What `posterity status` does, once its arguments are parsed."""

import sys
from argparse import Namespace
from typing import Any

from posterity.cli.connections import database_url_of, has_kafka, kafka_of
from posterity.cli.output import print_json, warn
from posterity.cli.tallies import group_tallies, show_tallies, warn_of_conflicts
from posterity.config import Config, load_config
from posterity.errors import PosterityError
from posterity.ledger.ledger import Ledger
from posterity.ledger.moments import show_time
from posterity.store.cursor import Cursor
from posterity.store.files import read_ledger


def run(args: Namespace) -> None:
    ledger, live = (read_ledger(args.ledger), {}) if args.ledger else _read_database(args)
    cells = {metric: ledger.tables[metric].height for metric in ledger.config.metrics}
    status = {"name": ledger.config.name, "digest": ledger.digest, "cells": cells} | live
    if args.format == "json":
        print_json(status | group_tallies(ledger.tallies))
        warn_of_conflicts(ledger.tallies)
        return
    for label, text in _lines(status):
        print(f"{label:<10} {text}")
    show_tallies(ledger.tallies, sys.stdout)


def _read_database(args: Namespace) -> tuple[Ledger, dict[str, Any]]:
    from posterity.store.database import Database

    config = load_config(args.config)
    with Database(database_url_of(args), config) as database:
        stored = database.read()
    lags = _lag(args, config, stored.cursors) if has_kafka(args) else None
    return stored.ledger, {
        "snapshot": stored.snapshot,
        "snapshot_at": stored.taken_at,
        "snapshot_age_seconds": stored.age_seconds,
        "lag": None if lags is None else sum(lags.values()),
        "lag_by_topic": lags,
        "window_events": sum(cursor.window_events for cursor in stored.cursors.values()),
        "saved": [{"since": show_time(config, a), "until": show_time(config, b)} for a, b in stored.saved],
    }


def _lag(args: Namespace, config: Config, cursors: dict[int, Cursor]) -> dict[str, int] | None:
    """Status is wanted most when something is down, so the rest is shown without it."""
    from posterity.stream.kafka.lag import lag

    try:
        return lag(kafka_of(args), config, cursors)
    except PosterityError as error:
        warn(f"The lag is unknown. {error}")
        return None


def _lines(status: dict[str, Any]) -> list[tuple[str, str]]:
    lines = [("pipeline", status["name"]), ("digest", status["digest"]), ("cells", _counts(status["cells"]))]
    if "snapshot" in status:
        age = status["snapshot_age_seconds"]
        lines.append(("snapshot", "none yet" if age is None else f"{status['snapshot']:,}, taken {age:,.1f} s ago"))
        lines.append(("lag", "unknown without Kafka" if status["lag"] is None else _counts(status["lag_by_topic"])))
        lines.append(("window", f"{status['window_events']:,} events"))
        lines += [("saved", f"from {span['since']} until {span['until']}") for span in status["saved"]]
    return lines


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} in {name}" for name, count in counts.items())
