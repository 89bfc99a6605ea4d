"""What the commands that read a ledger share: where it is, and which part of it to read."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from posterity.cli.arguments.shared import DEFAULT_CONFIG, TABLE_KEYS
from posterity.cli.connections import database_url_of
from posterity.cli.output import note, warn
from posterity.config import load_config
from posterity.errors import ConfigError
from posterity.inference.options import Options
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import shapes_of
from posterity.store.files import read_ledger

if TYPE_CHECKING:
    from posterity.inference.decisions.requests import Key


def options_of(args: Namespace) -> Options:
    given = {name: value for name in Options.__struct_fields__ if (value := getattr(args, name, None)) is not None}
    given["where"] = conditions(given.get("where", []))
    return Options(**given)


def conditions(words: Iterable[str]) -> dict[str, list[str]]:
    """The values given for each field, from words such as `ad=a`."""
    values: dict[str, list[str]] = {}
    for word in words:
        field, equals, value = word.partition("=")
        if not equals:
            raise ConfigError(f'A condition must be FIELD=VALUE, not "{word}".')
        values.setdefault(field.strip(), []).append(value)
    return values


def key_of(word: str, known: list[str]) -> "Key":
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


def limit_of(args: Namespace) -> int | None:
    """How many keys to show. None is all."""
    return TABLE_KEYS if args.limit is None and args.format == "table" else args.limit or None


def open_ledger(args: Namespace, metric: str | None = None) -> Ledger:
    """The ledger in `--ledger`, or else in Postgres, from which only `metric` is read if one is named."""
    if args.ledger is not None:
        return _with_settings(read_ledger(args.ledger), args)
    config = load_config(args.config)
    if metric is not None:
        config.metric(metric)
    try:
        url = database_url_of(args)
    except ConfigError as error:
        raise ConfigError(f"{str(error).removesuffix('.')}, or name a ledger file with --ledger.") from None
    from posterity.store.database import Database

    with Database(url, config) as database:
        return database.read(metrics=None if metric is None else [metric]).ledger


def show_remarks(notes: Iterable[str], warnings: Iterable[str] = ()) -> None:
    for text in notes:
        note(text)
    for text in warnings:
        warn(text)


def _with_settings(ledger: Ledger, args: Namespace) -> Ledger:
    """A file carries its config. One at hand that counts in the same way may bring newer priors and forgetting."""
    named = args.config != DEFAULT_CONFIG
    if not named and not Path(args.config).exists():
        return ledger
    config = load_config(args.config)
    if config.fingerprint == ledger.config.fingerprint:
        return replace(ledger, config=config, shapes=shapes_of(config))
    if named:
        raise ConfigError(
            f"{args.ledger} was counted under other definitions than those in {args.config}: replay the events again, "
            "or leave out -c to read it under its own."
        )
    warn(f"{args.ledger} was counted under other definitions than those in {args.config}, and is read under its own.")
    return ledger
