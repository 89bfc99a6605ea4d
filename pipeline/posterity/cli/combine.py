"""Estimate a rate for a combination of fields, even one never seen, from metrics keyed by each (naive Bayes)."""

from argparse import ArgumentParser, Namespace

from posterity.cli.output import add_format_option, print_frame
from posterity.cli.reading import add_ledger_options, add_period_options, fields, open_ledger, options_of, show_remarks
from posterity.inference.combining import combine


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("metrics", nargs="+", metavar="METRIC", help="metrics that differ only in their keys")
    add_ledger_options(parser)
    parser.add_argument("--where", action="append", default=[], metavar="F=V", help="a value to combine; may repeat")
    parser.add_argument("--by", type=fields, metavar="F,G", help="combine every value of these fields too")
    add_period_options(parser)
    parser.add_argument("--prior", help='the smoothing, such as "alpha=1,beta=1"; default: the first metric\'s prior')
    add_format_option(parser)


def run(args: Namespace) -> None:
    options = options_of(args)
    result = combine(open_ledger(args), args.metrics, options)
    print_frame(result.frame, args.format)
    show_remarks(result.notes, result.warnings)
