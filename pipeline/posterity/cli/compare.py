"""Rank a metric's keys by the probability of being best, with expected loss; against a baseline, with lift."""

from argparse import ArgumentParser, Namespace

from posterity.cli.output import print_frame
from posterity.cli.reading import add_report_options, fields, open_ledger, options_of, show_remarks
from posterity.inference.decisions import CompareRequest, compare
from posterity.inference.decisions.requests import Key

_TABLE_KEYS = 50


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    parser.add_argument("--baseline", metavar="KEY", help="measure lift over this key: a value, or F=V,G=W")
    parser.add_argument("--key", action="append", metavar="KEY", help="compare only these keys; may repeat")
    parser.add_argument("--groups", type=fields, default=[], metavar="F,G", help="compare separately in each group")
    parser.add_argument("--within", type=fields, default=[], metavar="F,G", help="stratify by key fields, or by bucket")
    add_better_option(parser)
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"the best N of each group, or 0 for all; a table shows {_TABLE_KEYS}"
    )


def add_better_option(parser: ArgumentParser) -> None:
    parser.add_argument("--better", choices=["higher", "lower"], help="default: as the metric's config says")


def key_of(word: str, known: list[str]) -> Key:
    """A key as typed: F=V,G=W where it begins with a key field, and otherwise a bare value."""
    if not any(word.startswith(f"{field}=") for field in known):
        return word
    pairs: list[str] = []
    for piece in word.split(","):
        if any(piece.lstrip().startswith(f"{field}=") for field in known):
            pairs.append(piece.lstrip())
        else:
            pairs[-1] += f",{piece}"
    return {field: value for field, _, value in (pair.partition("=") for pair in pairs)}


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
        limit=_TABLE_KEYS if args.limit is None and args.format == "table" else args.limit or None,
    )
    frame, notes = compare(ledger, args.metric, request, options)
    print_frame(frame, args.format)
    show_remarks(notes)
