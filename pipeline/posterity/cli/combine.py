"""What `posterity combine` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import open_ledger, options_of, show_remarks
from posterity.inference.combining import combine


def run(args: Namespace) -> None:
    options = options_of(args)
    result = combine(open_ledger(args), args.metrics, options)
    print_frame(result.frame, args.format)
    show_remarks(result.notes, result.warnings)
