"""Fold the Kafka topics into Postgres. Start more workers, here or elsewhere, to share the load."""

from argparse import ArgumentParser
from pathlib import Path

from posterity.cli.arguments.shared import add_database_options, add_kafka_options
from posterity.stream.logs import FORMATS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--drain", action="store_true", help="exit once all that the topics now hold is in Postgres")
    add("--state", type=Path, default=Path(".posterity"), metavar="DIR", help="scratch disk; default: .posterity")
    add("--accept-loss", action="store_true", help="go on past events that retention or a recreated topic has lost")
    add("--checkpoint-every", type=float, default=60, metavar="SECONDS", help="default: 60")
    add("--metrics-port", type=int, metavar="N", help="serve /metrics, /healthz and /readyz")
    add("--metrics-host", default="127.0.0.1", metavar="HOST", help="default: 127.0.0.1")
    add("--log-format", choices=FORMATS, default="text", help="default: text")
    add_database_options(parser)
    add_kafka_options(parser)
