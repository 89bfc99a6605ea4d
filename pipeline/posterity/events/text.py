"""Keys, ids and `where` compare as text. This is the text of a value, whichever format carried it."""

from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars_hash import NonCryptographicHashingNameSpace

from posterity.ledger.spelling import SPACE, SPELLINGS, WHOLE

NESTED = "\0nested"
"""Stands for a list or an object where one value was expected."""

_TICKS_A_DAY = {"day": 1, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_FURTHEST_DAYS = 3_000_000
_STARTS_A_WORD = np.isin(np.arange(256), list(b"NTF"))


def number_text(written: str) -> str:
    """A number without an exponent or trailing zeros, and with every digit kept.

    >>> [number_text(written) for written in ("17.0", "1.7E1", "2.50", "1e-7", "100", "-0.0")]
    ['17', '17', '2.5', '0.0000001', '100', '0']
    """
    if "e" in written or "E" in written:
        if len(written.lower().partition("e")[2].lstrip("+-0")) > 3:
            return written
        written = format(Decimal(written), "f")
    if written[-1] == "0" and "." in written:
        written = written.rstrip("0").rstrip(".")
    return "0" if written == "-0" else written


def scalar_text(value: Any) -> str | None:
    """One Python value as `text_of` gives it in a column."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | Decimal):
        return "NaN" if value != value else number_text(str(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    return NESTED if isinstance(value, dict | list | tuple) else str(value)


def text_of(column: pl.Series) -> pl.Series:
    """A column of any type as String. Numbers take their shortest exact form, and times ISO 8601."""
    dtype = column.dtype
    if dtype == pl.String:
        return column
    if dtype.is_nested():
        return pl.select(pl.when(column.is_not_null()).then(pl.lit(NESTED))).to_series()
    if dtype.is_float() or dtype.is_decimal():
        return _numbers_text(column.cast(pl.String))
    if dtype == pl.Binary:
        try:
            return column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return _each_text(column)
    if dtype == pl.Date:
        return possible_moments(column).cast(pl.String)
    if isinstance(dtype, pl.Datetime):
        column = possible_moments(column)
        zoned = column.dt.convert_time_zone("UTC") if dtype.time_zone else column
        text = zoned.dt.to_string("%Y-%m-%dT%H:%M:%S%.6f").str.strip_suffix(".000000")
        return text + "+00:00" if dtype.time_zone else text
    return _each_text(column) if dtype in (pl.Object, pl.Duration, pl.Time) else column.cast(pl.String)


def possible_moments(moments: pl.Series) -> pl.Series:
    """Dates or times, null where so far off that Polars would overflow on them."""
    ticks_a_day = _TICKS_A_DAY[getattr(moments.dtype, "time_unit", "day")]
    possible = (moments.to_physical() // ticks_a_day).is_between(-_FURTHEST_DAYS, _FURTHEST_DAYS)
    return moments if possible.all() else pl.select(pl.when(possible).then(moments)).to_series().alias(moments.name)


def canonical(column: pl.Series) -> pl.Series:
    """The text that is compared: trimmed, null if empty, and with one spelling for whole numbers and booleans.

    >>> canonical(pl.Series(["17.0", " 17", "007", "1.10", "TRUE", ""])).to_list()
    ['17', '17', '007', '1.10', 'true', None]
    """
    text = text_of(column)
    if column.dtype.is_integer() or not len(untidy := _untidy_rows(text)):
        return text
    tidied = text.gather(untidy).str.strip_chars(SPACE).str.replace(WHOLE.pattern, "${1}${2}").replace(SPELLINGS)
    return text.clone().scatter(untidy, tidied)


def canonical_settings(values: Sequence[Any]) -> list[str | None]:
    """The canonical text of values from the config."""
    return canonical(pl.Series([scalar_text(value) for value in values], dtype=pl.String)).to_list()


def digest(parts: Sequence[pl.Series]) -> tuple[pl.Series, pl.Series]:
    """The high and low halves of XXH3-128 of each id. This is a stored format.

    An id of several fields is hashed as "2:ab1:c": each field's length in bytes, a colon and its text.
    """
    text = pl.lit(parts[0])
    if len(parts) > 1:
        text = pl.concat_str(piece for part in parts for piece in (part.str.len_bytes(), pl.lit(":"), part))
    # `text.nchash` would make a cycle, which holds every id until the garbage collector next runs.
    whole = pl.select(NonCryptographicHashingNameSpace(text).xxh3_128()).to_series()
    return (whole // 2**64).cast(pl.UInt64), whole.cast(pl.UInt64, wrap_numerical=True)


def _untidy_rows(text: pl.Series) -> NDArray[np.intp]:
    """Every row that `canonical` would change, and few others, told quickly from the bytes at its ends."""
    if text.null_count() == text.len():
        return np.zeros(0, np.intp)
    first, last = _byte_at(text, 0), _byte_at(text, -1)
    is_untidy = np.minimum(first, last) <= ord(" ")
    if (is_short := text.str.len_bytes() <= 5).any():
        is_untidy |= _STARTS_A_WORD.take(first) & is_short.fill_null(False).to_numpy()
    rows = np.flatnonzero(last == ord("0"))
    if len(rows):
        before = _byte_at(text.gather(rows), -2)
        rows = rows[(before == ord("0")) | (before == ord("."))]
        is_untidy[rows] |= text.gather(rows).str.contains(".", literal=True).to_numpy()
    return np.flatnonzero(is_untidy & text.is_not_null().to_numpy() if text.has_nulls() else is_untidy)


def _byte_at(text: pl.Series, place: int) -> NDArray[np.uint8]:
    """A space, where there is none."""
    return text.cast(pl.Binary).bin.get(place, null_on_oob=True).fill_null(ord(" ")).to_numpy()


def _numbers_text(text: pl.Series) -> pl.Series:
    odd = text.str.contains(r"e|^-0\.0*$").arg_true()
    plain = pl.Series([number_text(written) for written in text.gather(odd)], dtype=pl.String)
    trimmed = pl.when(text.str.contains(".", literal=True)).then(text.str.strip_chars_end("0").str.strip_suffix("."))
    return pl.select(trimmed.otherwise(text)).to_series().scatter(odd, plain)


def _each_text(column: pl.Series) -> pl.Series:
    return pl.Series([scalar_text(value) for value in column.to_list()], dtype=pl.String)
