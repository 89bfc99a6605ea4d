"""What `replay` and `verify` share: where the events come from, and which buckets matter."""

import sys
from argparse import Namespace
from collections.abc import Mapping

import polars as pl

from posterity.cli.connections import kafka_of
from posterity.cli.output import progress
from posterity.config import Config
from posterity.errors import ConfigError
from posterity.events.files import assign_paths
from posterity.ledger.moments import parse_time, show_time
from posterity.ledger.timing import bucket_of
from posterity.replay.fold import Replayed, fold_files
from posterity.store.cursor import Cursor


def period_of(config: Config, args: Namespace) -> tuple[int | None, int | None]:
    since_us, until_us = (_edge(config, getattr(args, name), f"--{name}") for name in ("since", "until"))
    if since_us is not None and until_us is not None and since_us >= until_us:
        raise ConfigError("--since must be before --until.")
    return since_us, until_us


def replay(
    config: Config, args: Namespace, *, must_be_whole: bool, cursors: Mapping[int, Cursor] | None = None
) -> Replayed:
    since_us, until_us = period_of(config, args)
    with progress("Replaying") as update:
        if args.paths:
            replayed = fold_files(config, assign_paths(config, args.paths), update if sys.stderr.isatty() else None)
        else:
            import asyncio

            from posterity.replay.topics import fold_topics

            reading = fold_topics(
                kafka_of(args), config, update, whole_from_us=since_us, must_be_whole=must_be_whole, cursors=cursors
            )
            replayed = asyncio.run(reading)
    return replayed._replace(ledger=replayed.ledger.between(since_us, until_us))


def _edge(config: Config, text: str | None, option: str) -> int | None:
    if text is None:
        return None

    time_us = parse_time(config, text, option)
    start_us = pl.select(bucket_of(config, pl.lit(time_us, pl.Int64))).item()
    if start_us != time_us:
        raise ConfigError(f"{option} must be the start of a bucket, such as {show_time(config, start_us)}.")
    return time_us
