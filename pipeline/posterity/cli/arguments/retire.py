"""Delete a pipeline: its Postgres schema, and its own topics and consumer groups. Your topics are left as they are."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_database_options, add_kafka_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask first")
    add_database_options(parser)
    add_kafka_options(parser)
