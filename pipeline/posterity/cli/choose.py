"""What `posterity choose` does, once its arguments are parsed."""

from argparse import Namespace

import polars as pl

from posterity.cli.output import print_frame, print_json
from posterity.cli.reading import conditions, key_of, open_ledger, options_of, show_remarks
from posterity.inference.decisions import Chooser, ChooseRequest
from posterity.ledger.spelling import key_text


def run(args: Namespace) -> None:
    options, metrics = options_of(args), [args.metric, *args.times]
    ledger = open_ledger(args)
    known = [field for metric in metrics for field in ledger.config.metric(metric).keys]
    request = ChooseRequest(
        metrics,
        [key_of(word, known) for word in args.candidates] or None,
        {field: key_text(values[-1]) for field, values in conditions(args.context).items()},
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
