"""Show the ledger's digest, what became of every record, the lag behind Kafka, and the age of the newest snapshot."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_database_options, add_kafka_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--ledger", metavar="FILE", help="read this ledger file rather than Postgres")
    parser.add_argument("--format", choices=("table", "json"), default="table", help="default: table")
    add_database_options(parser)
    add_kafka_options(parser)
