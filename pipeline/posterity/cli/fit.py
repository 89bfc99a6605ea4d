"""What `posterity fit` does, once its arguments are parsed."""

from argparse import Namespace

import msgspec
import polars as pl

from posterity.cli.output import print_frame, print_json, warn
from posterity.cli.reading import open_ledger, options_of
from posterity.inference.fitting import fit_table
from posterity.inference.selection import select


def run(args: Namespace) -> None:
    options = msgspec.structs.replace(options_of(args), prior="pooled")
    ledger = open_ledger(args, args.metric)
    rows = fit_table(ledger.config, args.metric, *select(ledger, args.metric, options))
    if args.format == "json":
        print_json(rows if ledger.config.metrics[args.metric].prior_by else rows[0])
    else:
        print_frame(pl.DataFrame(rows, infer_schema_length=None).drop("reason", strict=False), args.format)
    if failed := [row for row in rows if row["degenerate"] or not row["converged"]]:
        where = f" in {len(failed):,} of {len(rows):,} groups" if len(rows) > 1 else ""
        warn(f"The fit falls back to the pooled or default prior{where}: {failed[0]['reason']}.")
