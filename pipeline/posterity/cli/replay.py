"""What `posterity replay` does, once its arguments are parsed."""

import os
from argparse import Namespace
from pathlib import Path

import polars as pl

from posterity.cli.connections import database_url_of
from posterity.cli.output import note
from posterity.cli.replaying import period_of, replay
from posterity.cli.tallies import show_tallies
from posterity.config import Config, load_config
from posterity.errors import InputError
from posterity.ledger.moments import show_time
from posterity.replay.fold import Replayed
from posterity.store.files import write_ledger

_REASONS_SHOWN = 5


def run(args: Namespace) -> None:
    config = load_config(args.config)
    if args.out is not None:
        _check_out(args)
    replayed = _save(config, args) if args.save else replay(config, args, must_be_whole=False)
    if args.out is not None:
        write_ledger(replayed.ledger, args.out, replayed.kept)
    show_tallies(replayed.ledger.tallies)
    _show_rejected(replayed.kept)
    print(f"digest {replayed.ledger.digest}")


def _save(config: Config, args: Namespace) -> Replayed:
    from posterity.store.database import Database

    period = period_of(config, args)
    with Database(database_url_of(args), config) as database:
        database.prepare()
        database.check_save(*period)
        replayed = replay(config, args, must_be_whole=True)
        spans = database.save(replayed.ledger, *period, replayed.kept)
    if spans:
        note(f"saved buckets from {show_time(config, spans[0][0])} until {show_time(config, spans[-1][1])}")
    else:
        note("nothing was saved: the events fall in no bucket of that period")
    return replayed


def _check_out(args: Namespace) -> None:
    """Before the work, not after it."""
    if args.out.is_dir() or not os.access(args.out.absolute().parent, os.W_OK):
        raise InputError(f"--out must name a file in a folder that can be written, and {args.out} does not.")
    inputs = [Path(word.partition("=")[2] or word) for word in args.paths]
    if args.out.exists() and any(path.exists() and path.samefile(args.out) for path in inputs):
        raise InputError(f"--out would overwrite the events in {args.out}.")


def _show_rejected(kept: pl.DataFrame) -> None:
    rejected = kept.filter(kind="rejected").group_by("reason").agg(pl.len(), pl.col("origin", "offset").first())
    for reason, count, origin, offset in rejected.sort("len", "reason", descending=True).head(_REASONS_SHOWN).rows():
        note(f"{count:,} rejected, first at {origin}:{offset}: {reason}")
