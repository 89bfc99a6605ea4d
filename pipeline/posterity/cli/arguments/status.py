"""Show the ledger's digest, what became of every record, the lag behind Kafka, and the age of the newest snapshot."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_kafka_options, add_ledger_options


def configure(parser: ArgumentParser) -> None:
    add_ledger_options(parser)
    parser.add_argument("--format", choices=("table", "json"), default="table", help="default: table")
    add_kafka_options(parser)
