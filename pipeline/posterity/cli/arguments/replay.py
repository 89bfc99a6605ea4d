"""Fold files, or the Kafka topics, into a ledger, and print its digest. The order of the events has no effect."""

from argparse import ArgumentParser
from pathlib import Path

from posterity.cli.arguments.shared import add_replay_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="write a ledger file (Parquet), for report --ledger")
    parser.add_argument("--save", action="store_true", help="replace whole buckets in Postgres; workers may be running")
    add_replay_options(parser)
