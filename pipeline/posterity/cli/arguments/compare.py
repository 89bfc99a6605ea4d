"""Rank a metric's keys by the probability of being best, with expected loss; against a baseline, with lift."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import TABLE_KEYS, add_better_option, add_column_options, add_report_options, fields


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    add_column_options(parser)
    parser.add_argument("--baseline", metavar="KEY", help="measure lift over this key: a value, or F=V,G=W")
    parser.add_argument("--key", action="append", metavar="KEY", help="compare only these keys; may repeat")
    parser.add_argument("--groups", type=fields, default=[], metavar="F,G", help="compare separately in each group")
    parser.add_argument("--within", type=fields, default=[], metavar="F,G", help="stratify by key fields, or by bucket")
    add_better_option(parser)
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"the best N of each group, or 0 for all; a table shows {TABLE_KEYS}"
    )
