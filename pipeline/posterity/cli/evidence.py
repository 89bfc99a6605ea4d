"""Weigh hypotheses by Bayes factors: whether the keys differ, each key against a point null, or two priors."""

from argparse import ArgumentParser, Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import add_report_options, open_ledger, options_of, show_remarks
from posterity.inference.evidence import against_null, between_priors, keys_differ


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, level=False)
    rival = parser.add_argument_group("What the prior is weighed against (default: that all keys are the same)")
    either = rival.add_mutually_exclusive_group()
    either.add_argument("--against", metavar="PRIOR", help="another prior, written as for --prior")
    either.add_argument("--null", type=numbers, metavar="X", help="exactly this rate or mean; X,Y,... for categories")


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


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
