"""Send files to Kafka as JSON, creating the topics if needed. The config says how to read the files, and all of them
are read through once before anything is sent, since nothing can be taken back from a topic."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_kafka_options
from posterity.stream.kafka.compression import CODECS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="TOPIC=PATH", help="a file, folder or glob; - is standard input")
    parser.add_argument("--partitions", type=int, default=4, metavar="N", help="of a topic to create; default: 4")
    parser.add_argument("--compression", choices=CODECS, default=CODECS[0], help="default: %(default)s")
    add_kafka_options(parser)
