"""Show a metric's posteriors: a row for each key, with its parameters, mean and credible interval."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import TABLE_KEYS, add_report_options


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    parser.add_argument("--above", type=float, metavar="X", help="add the probability of being above X")
    parser.add_argument("--predict", type=float, metavar="N", help="add the predicted total of N new observations")
    parser.add_argument("--history", action="store_true", help="a row for each key and bucket")
    parser.add_argument("--sort", metavar="COLUMN", help="put the largest values of this column first")
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"show N keys, or 0 for all; default: {TABLE_KEYS} in a table, else all"
    )
