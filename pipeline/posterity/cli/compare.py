"""What `posterity compare` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import key_of, limit_of, open_ledger, options_of, show_remarks
from posterity.inference.decisions import CompareRequest, compare


def run(args: Namespace) -> None:
    options = options_of(args)
    ledger = open_ledger(args, args.metric)
    known = list(ledger.config.metric(args.metric).keys)
    request = CompareRequest(
        keys=args.key and [key_of(word, known) for word in args.key],
        baseline=None if args.baseline is None else key_of(args.baseline, known),
        groups=args.groups,
        within=args.within,
        better=args.better,
        limit=limit_of(args),
    )
    frame, notes = compare(ledger, args.metric, request, options)
    print_frame(frame, args.format)
    show_remarks(notes)
