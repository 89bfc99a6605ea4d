"""List the records that were set aside as rejected, skipped or late, the newest first, with their reasons."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_database_options, add_format_option


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--kind", choices=("rejected", "skipped", "late"), help="default: all three")
    parser.add_argument("--reason", metavar="TEXT", help="only those whose reason contains this")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="0 lists all; default: 50")
    parser.add_argument("--counts", action="store_true", help="count them by reason instead")
    parser.add_argument("--ledger", metavar="FILE", help="read this ledger file rather than Postgres")
    add_format_option(parser)
    add_database_options(parser)
