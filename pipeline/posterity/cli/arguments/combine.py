"""Estimate a rate for a combination of fields, even one never seen, from metrics keyed by each (naive Bayes)."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_format_option, add_ledger_options, add_period_options, fields


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("metrics", nargs="+", metavar="METRIC", help="metrics that differ only in their keys")
    add_ledger_options(parser)
    parser.add_argument("--where", action="append", default=[], metavar="F=V", help="a value to combine; may repeat")
    parser.add_argument("--by", type=fields, metavar="F,G", help="combine every value of these fields too")
    add_period_options(parser)
    parser.add_argument("--prior", help='the smoothing, such as "alpha=1,beta=1"; default: the first metric\'s prior')
    add_format_option(parser)
