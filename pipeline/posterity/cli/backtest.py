"""What `posterity backtest` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import open_ledger, options_of
from posterity.inference.backtest import backtest


def run(args: Namespace) -> None:
    options = options_of(args)
    result = backtest(open_ledger(args, args.metric), args.metric, options, args.half_life)
    print_frame(result.calibration if args.calibration else result.scores, args.format)
