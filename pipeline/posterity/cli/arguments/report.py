"""Show a metric's posteriors: a row for each key, with its parameters, mean and credible interval."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import TABLE_KEYS, add_column_options, add_report_options


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    add_column_options(parser)
    parser.add_argument("--history", action="store_true", help="a row for each key and bucket")
    parser.add_argument("--sort", metavar="COLUMN", help="put the largest values of this column first")
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"show N keys, or 0 for all; default: {TABLE_KEYS} in a table, else all"
    )
