"""List the records that were set aside as rejected, skipped or late, the newest first, with their reasons."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_format_option, add_ledger_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--kind", choices=("rejected", "skipped", "late"), help="default: all three")
    parser.add_argument("--reason", metavar="TEXT", help="only those whose reason contains this")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="0 lists all; default: 50")
    parser.add_argument("--counts", action="store_true", help="count them by reason instead")
    add_ledger_options(parser)
    add_format_option(parser)
