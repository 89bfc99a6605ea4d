"""Predict each bucket from the earlier ones, and score the log loss, calibration and coverage; new keys apart."""

from argparse import ArgumentParser, Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import add_report_options, fields, open_ledger, options_of
from posterity.inference.backtest import backtest


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    parser.add_argument("--half-life", type=fields, default=[], metavar="D,...", help="try these, such as none,7d,30d")
    parser.add_argument("--calibration", action="store_true", help="show predicted and observed in ten bands instead")


def run(args: Namespace) -> None:
    options = options_of(args)
    result = backtest(open_ledger(args, args.metric), args.metric, options, args.half_life)
    print_frame(result.calibration if args.calibration else result.scores, args.format)
