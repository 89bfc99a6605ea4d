"""A dry run: show how the first records of each topic are read, and why any are rejected. It reads the files named,
or else Kafka, and stores nothing. The exit status is 1 if most of a topic's records are rejected."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_format_option, add_kafka_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="TOPIC=PATH", help="a file, folder or glob that stands for a topic")
    parser.add_argument("-n", "--records", type=int, default=10, metavar="N", help="shown per topic; default: 10")
    add_format_option(parser)
    add_kafka_options(parser)
