"""Replay the topics, or files, and list the cells in which the stored ledger differs. Exits 1 if any does.

Workers may be running: from Kafka, only what they had stored at the start is replayed.
"""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_format_option, add_replay_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--ledger", metavar="FILE", help="check a ledger file instead of Postgres")
    add_format_option(parser)
    add_replay_options(parser)
