"""What `posterity evidence` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import open_ledger, options_of, show_remarks
from posterity.inference.evidence import against_null, between_priors, keys_differ


def run(args: Namespace) -> None:
    options, ledger = options_of(args), open_ledger(args, args.metric)
    if args.against is not None:
        result = between_priors(ledger, args.metric, args.against, options)
    elif args.null is not None:
        result = against_null(ledger, args.metric, args.null, options)
    else:
        result = keys_differ(ledger, args.metric, options)
    print_frame(result.frame, args.format)
    show_remarks(result.notes, result.warnings)
