"""What `posterity compare` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.arguments.shared import TABLE_KEYS
from posterity.cli.output import print_frame
from posterity.cli.reading import open_ledger, options_of, show_remarks
from posterity.inference.decisions import CompareRequest, compare
from posterity.inference.decisions.requests import Key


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
        limit=TABLE_KEYS if args.limit is None and args.format == "table" else args.limit or None,
    )
    frame, notes = compare(ledger, args.metric, request, options)
    print_frame(frame, args.format)
    show_remarks(notes)
