"""Write a commented starter config from sample events: files, or Kafka topics. With neither, it is the config for the
events that `posterity simulate` makes. With -c -, the config is printed instead."""

from argparse import ArgumentParser, ArgumentTypeError

from posterity.cli.arguments.shared import add_kafka_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="[TOPIC=]PATH", help="a file, folder or glob for each topic")
    parser.add_argument("--topic", action="append", default=[], help="sample this Kafka topic; may repeat")
    parser.add_argument("--name", default="events", help="the pipeline's name; default: events")
    parser.add_argument("--columns", type=lambda text: text.split(","), metavar="A,B", help="if a CSV has no header")
    parser.add_argument("--encoding", type=_encoding, help="of text files, such as cp1252; default: UTF-8")
    parser.add_argument("--overwrite", action="store_true", help="replace a config that exists")
    add_kafka_options(parser)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ArgumentTypeError(f'there is no encoding "{name}"') from None
    return name
