"""Show a metric's posteriors: a row for each key, with its parameters, mean and credible interval."""

from argparse import ArgumentParser, Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import add_report_options, open_ledger, options_of, show_remarks
from posterity.errors import ConfigError
from posterity.inference.reports import report, report_history

_TABLE_KEYS = 50


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    parser.add_argument("--above", type=float, metavar="X", help="add the probability of being above X")
    parser.add_argument("--predict", type=float, metavar="N", help="add the predicted total of N new observations")
    parser.add_argument("--history", action="store_true", help="a row for each key and bucket")
    parser.add_argument("--sort", metavar="COLUMN", help="put the largest values of this column first")
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"show N keys, or 0 for all; default: {_TABLE_KEYS} in a table, else all"
    )


def run(args: Namespace) -> None:
    options = options_of(args)
    if args.limit is not None and args.limit < 0:
        raise ConfigError(f"limit cannot be negative, as {args.limit} is.")
    limit = _TABLE_KEYS if args.limit is None and args.format == "table" else args.limit or None
    ledger = open_ledger(args, args.metric)
    if args.history:
        frame, _, notes, warnings = report_history(ledger, args.metric, options)
    else:
        frame, _, notes, warnings = report(ledger, args.metric, options, most=None if args.sort else limit)
    if args.sort is not None:
        if args.sort not in frame.columns:
            raise ConfigError(f'sort names "{args.sort}"; the columns are {", ".join(frame.columns)}.')
        frame = frame.sort(frame[args.sort], descending=True, nulls_last=True, maintain_order=True)
    if (args.sort or args.history) and limit is not None and frame.height > limit:
        notes.append(f"These are the first {limit:,} rows of {frame.height:,}.")
        frame = frame.head(limit)
    print_frame(frame, args.format)
    show_remarks(notes, warnings)
