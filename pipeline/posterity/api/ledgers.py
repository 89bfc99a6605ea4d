"""Getting and keeping ledgers."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from posterity.config import Config, load_config, parse_config
from posterity.errors import ConfigError, InputError
from posterity.ledger.ledger import Ledger
from posterity.store.files import read_ledger, write_ledger

Path = str | os.PathLike[str]
ConfigLike = Config | Mapping[str, Any] | Path


def fold(config: ConfigLike, events: Any) -> Ledger:
    """Replay events: a path, a list of paths, or a Polars or pandas frame; with several topics, a dict of these.

    `config` is a TOML file's path or the same settings as a dict.
    """
    from posterity.replay.fold import replay_files, replay_frames

    config = config_of(config)
    if not isinstance(events, Mapping):
        if len(config.topics) > 1:
            raise InputError(f"Give the events of each topic, as a dict with the keys {', '.join(config.topics)}.")
        events = {config.topics[0]: events}
    paths = {topic: found for topic, given in events.items() if (found := _paths(given)) is not None}
    if len(paths) == len(events):
        return replay_files(config, paths)
    if paths:
        raise InputError("Give every topic as files or every topic as a frame, not some of each.")
    return replay_frames(config, {topic: _frame(given) for topic, given in events.items()})


def load(path: Path, config: ConfigLike | None = None) -> Ledger:
    """A ledger file. A `config` that counts in the same way may bring other priors and forgetting."""
    ledger = read_ledger(path)
    if config is None:
        return ledger
    config = config_of(config)
    if config.fingerprint != ledger.config.fingerprint:
        raise ConfigError(f"{path} was counted under other definitions than those of this config.")
    return replace(ledger, config=config)


def save(ledger: Ledger, path: Path) -> None:
    """Write a ledger file, which `load` and the option `--ledger` read."""
    write_ledger(ledger, path)


def read_database(config: ConfigLike = "posterity.toml", url: str | None = None) -> Ledger:
    """A pipeline's ledger as Postgres holds it now. `url` defaults to POSTERITY_DATABASE_URL."""
    from posterity.store.database import Database

    if not (url := url or os.environ.get("POSTERITY_DATABASE_URL")):
        raise ConfigError("No database is named: pass url, or set POSTERITY_DATABASE_URL.")
    with Database(url, config_of(config)) as database:
        return database.read().ledger


def config_of(config: ConfigLike) -> Config:
    if isinstance(config, Config):
        return config
    return parse_config(config) if isinstance(config, Mapping) else load_config(config)


def _paths(given: Any) -> list[str] | None:
    each = given if isinstance(given, list | tuple) else [given]
    return [os.fspath(path) for path in each] if all(isinstance(path, str | os.PathLike) for path in each) else None


def _frame(given: Any) -> pl.DataFrame:
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return given.lazy().collect()
    try:
        if type(given).__module__.partition(".")[0] == "pandas":
            return pl.from_pandas(given, include_index=any(name is not None for name in given.index.names))
        return pl.DataFrame(given, infer_schema_length=None)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"These events cannot be read as a frame: {str(error).splitlines()[0]}.") from None
