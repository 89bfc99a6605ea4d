"""Pick among candidates by Thompson sampling: each is chosen as often as it is likely to be the best."""

from argparse import ArgumentParser, Namespace

import polars as pl

from posterity.cli.compare import add_better_option, key_of
from posterity.cli.output import print_frame, print_json
from posterity.cli.reading import add_report_options, conditions, fields, open_ledger, options_of, show_remarks
from posterity.inference.decisions import Chooser, ChooseRequest


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, level=False)
    parser.add_argument("candidates", nargs="*", metavar="KEY", help="a value, or F=V,G=W; default: every known key")
    parser.add_argument("--times", type=fields, default=[], metavar="M,N", help="multiply by these metrics too")
    parser.add_argument("--context", action="append", default=[], metavar="F=V", help="a field that all keys share")
    parser.add_argument("-k", type=int, default=1, help="how many to pick; default: 1")
    parser.add_argument("--weights", type=weights, metavar="W,X", help="a factor for each candidate, such as a bid")
    parser.add_argument("--seed", type=int, help="makes the choice repeatable")
    parser.add_argument("--unit", metavar="ID", help="a user or session id, which also makes it repeatable")
    parser.add_argument("--floor", type=float, default=0.0, help="each candidate's least share of first picks")
    parser.add_argument("--propensity", action="store_true", help="also give the probability of each pick")
    add_better_option(parser)


def weights(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def run(args: Namespace) -> None:
    options, metrics = options_of(args), [args.metric, *args.times]
    ledger = open_ledger(args)
    known = [field for metric in metrics for field in ledger.config.metric(metric).keys]
    request = ChooseRequest(
        metrics,
        [key_of(word, known) for word in args.candidates] or None,
        {field: values[-1] for field, values in conditions(args.context).items()},
        **{name: getattr(args, name) for name in ("k", "weights", "seed", "unit", "floor", "propensity", "better")},
    )
    choice = Chooser.of(ledger, options).choose(request)
    if args.format == "json":
        print_json(choice)
        return
    frame = pl.DataFrame([key if isinstance(key, dict) else {"chosen": key} for key in choice.chosen])
    if choice.propensities:
        frame = frame.with_columns(pl.Series("propensity", choice.propensities))
    print_frame(frame, args.format)
    show_remarks([f"Snapshot: {choice.snapshot}.", *choice.notes])
