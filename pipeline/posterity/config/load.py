"""Reading a config, with one clear sentence for whatever is wrong in it."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from posterity.config.base import Settings
from posterity.config.metrics import Metric
from posterity.config.pipeline import Config
from posterity.config.sources import Impressions, Outcome
from posterity.errors import ConfigError

_CONNECTION = re.compile(r"broker|bootstrap|kafka|database|postgres|connection|^(db|dsn|host|url)(_|$)", re.IGNORECASE)


def load_config(path: str | PathLike[str] = "posterity.toml") -> Config:
    """The config in a TOML file."""
    try:
        return parse_config(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise ConfigError(
            f"There is no config at {path}: name one with -c, or write one with posterity init."
        ) from None
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise ConfigError(f"{path} cannot be read as TOML: {error}.") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def parse_config(settings: Mapping[str, Any]) -> Config:
    """The config in nested dictionaries. `msgspec.to_builtins(config)` is the inverse."""
    for path, table, kind in _tables(settings):
        _refuse_unknown(path, table, kind)
        try:
            config = msgspec.convert(table, kind)
        except msgspec.ValidationError as error:
            raise ConfigError(_sentence(path, error, kind)) from None
    assert isinstance(config, Config)
    return config


def _tables(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any, type[Settings]]]:
    """Inner tables first, since msgspec's own paths leave out the names of metrics and outcomes."""
    _refuse_unknown("", settings, Config)
    if "impressions" in settings:
        yield "impressions", settings["impressions"], Impressions
    for group, kind in (("outcomes", Outcome), ("metrics", Metric)):
        if isinstance(settings.get(group), Mapping):
            for name, table in settings[group].items():
                yield f"{group}.{name}", table, kind
    yield "", settings, Config


def _refuse_unknown(path: str, table: Any, kind: type[Settings]) -> None:
    for name in table if isinstance(table, Mapping) else ():
        if name not in kind.__struct_fields__:
            raise ConfigError(f'unknown setting "{name}"{f" in [{path}]" if path else ""}; {_hint(name, kind)}')


def _hint(name: str, kind: type[Settings]) -> str:
    if _CONNECTION.search(name):
        return "connections come from the environment: set POSTERITY_BROKERS and POSTERITY_DATABASE_URL."
    if near := difflib.get_close_matches(name.lower(), kind.__struct_fields__, n=1):
        return f'did you mean "{near[0]}"?'
    return f"the settings are {', '.join(kind.__struct_fields__)}."


def _sentence(path: str, error: msgspec.ValidationError, kind: type[Settings]) -> str:
    problem, _, place = str(error).partition(" - at `$")
    problem = re.sub(r"Object missing required field `(\w+)`", r'the setting "\1" is missing', problem)
    problem = problem.replace(" | null", "").replace("object", "table").replace("Invalid enum value", "it cannot be")
    if problem.startswith("Expected `str`") and place.strip(".`") in {*kind.durations, "bucket", "lateness"}:
        problem += '; write a duration with its unit, such as "1h"'
    place = (path + place.rstrip("`")).lstrip(".")
    return f"{f'in {place}, ' if place else ''}{problem[0].lower()}{problem[1:]}."
