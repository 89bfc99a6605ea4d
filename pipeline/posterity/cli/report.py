"""What `posterity report` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import limit_of, open_ledger, options_of, show_remarks
from posterity.errors import ConfigError
from posterity.inference.reports import report, report_history


def run(args: Namespace) -> None:
    options = options_of(args)
    if args.limit is not None and args.limit < 0:
        raise ConfigError(f"limit cannot be negative, as {args.limit} is.")
    limit = limit_of(args)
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
