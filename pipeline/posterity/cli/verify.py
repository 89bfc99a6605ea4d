"""What `posterity verify` does, once its arguments are parsed."""

from argparse import Namespace

from posterity.cli.connections import database_url_of
from posterity.cli.output import note, print_frame
from posterity.cli.replaying import period_of, replay
from posterity.config import Config, load_config
from posterity.errors import ConfigError
from posterity.ledger.ledger import Ledger
from posterity.replay.differences import differences
from posterity.store.cursor import Cursor
from posterity.store.files import read_ledger

_TABLE_ROWS = 50


def run(args: Namespace) -> int:
    config = load_config(args.config)
    stored, cursors, faults = _from_file(config, args) if args.ledger else _from_database(config, args)
    replayed = replay(config, args, must_be_whole=True, cursors=cursors).ledger
    different = differences(stored, replayed)
    for fault in faults:
        note(fault)
    if different.is_empty() and args.format == "table":
        print(f"equal: digest {replayed.digest}")
    else:
        print_frame(different.head(_TABLE_ROWS) if args.format == "table" else different, args.format)
    if different.height:
        first, last = different["bucket"].sort()[[0, -1]]
        remedy = "replay --out writes the file anew" if args.ledger else "replay --save mends them"
        note(f"{different.height:,} statistics differ, in the buckets from {first} to {last}; {remedy}.")
        if args.format == "table" and different.height > _TABLE_ROWS:
            note(f"These are the first {_TABLE_ROWS}; --format csv lists all.")
    return int(bool(different.height or faults))


def _from_file(config: Config, args: Namespace) -> tuple[Ledger, dict[int, Cursor] | None, list[str]]:
    ledger = read_ledger(args.ledger)
    if ledger.config.fingerprint != config.fingerprint:
        raise ConfigError(f"{args.ledger} was counted under other definitions than those in {args.config}.")
    return ledger.between(*period_of(config, args)), None, []


def _from_database(config: Config, args: Namespace) -> tuple[Ledger, dict[int, Cursor] | None, list[str]]:
    from posterity.store.database import Database

    with Database(database_url_of(args), config) as database:
        stored = database.read(*period_of(config, args))
        streamed = any(cursor.offset for cursor in stored.cursors.values())
        return stored.ledger, stored.cursors if streamed else None, database.check_totals()
