"""What every table of settings shares."""

import functools
import re
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

import msgspec

SECOND_US = 1_000_000
DAY_US = 86_400 * SECOND_US
_UNITS_US = {"ms": 1000, "s": SECOND_US, "m": 60 * SECOND_US, "h": 3600 * SECOND_US, "d": DAY_US, "w": 7 * DAY_US}
_LONGEST_US = 36_500 * DAY_US

_fields = functools.cache(msgspec.structs.fields)

Scalar = str | int | float | bool


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of the config. `__post_init__` raises ValueError, to which msgspec adds the table's path."""

    reading_only: ClassVar[frozenset[str]] = frozenset()
    """Settings that change no statistic, and so stay out of the fingerprint."""

    durations: ClassVar[frozenset[str]] = frozenset()

    def __post_init__(self) -> None:
        for name in self.durations:
            if (text := getattr(self, name)) is not None:
                duration_us(text, name)

    def definition(self) -> dict[str, Any]:
        """The settings that define statistics, in a form where "60m" equals "1h" and defaults are absent."""
        defined = {}
        for field in _fields(type(self)):
            value = getattr(self, field.name)
            default = field.default_factory() if callable(field.default_factory) else field.default
            if field.name in self.durations:
                value, default = (duration_us(text) if isinstance(text, str) else None for text in (value, default))
            if field.name not in self.reading_only and value != default:
                defined[field.name] = msgspec.to_builtins(value)
        return defined


class Not(Settings, frozen=True):
    """A `where` condition that holds for every value but these."""

    values: Scalar | list[Scalar] = msgspec.field(name="not")


Where = dict[str, Scalar | list[Scalar] | Not]


def duration_us(text: str, setting: str = "a duration") -> int:
    """Microseconds in a duration.

    >>> duration_us("1.5m")
    90000000
    """
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)", text)
    if not found:
        raise ValueError(f'{setting} must be a number and one of ms, s, m, h, d, w, such as "90m", not "{text}"')
    length_us = round(float(found[1]) * _UNITS_US[found[2]])
    if length_us > _LONGEST_US:
        raise ValueError(f'{setting} must be at most 100 years, not "{text}"')
    return length_us


def check_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'timezone must be an IANA name such as "Europe/Paris", not "{name}"') from None


def listed(fields: str | list[str] | None) -> list[str]:
    """A setting that takes one field or several, as a list."""
    return [] if fields is None else [fields] if isinstance(fields, str) else fields
