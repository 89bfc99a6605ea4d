"""Flags, counts, real numbers and labels as exact integers, or the `Fault` that says why not."""

import polars as pl

from posterity.events.text import canonical, canonical_settings, text_of
from posterity.ledger.layout import FAULT_BASE, VALUE_LIMIT, Fault, Reading

_BOOLEANS = {"true": "1", "false": "0"}
_FLAGS = _BOOLEANS | {"yes": "1", "no": "0", "y": "1", "n": "0", "t": "1", "f": "0"}
_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?$"
_COUNT_DECIMALS = 13
"""Counts are parsed to this many places, all that fit beside VALUE_LIMIT, to find the fractional ones."""


def read_values(column: pl.Series, reading: Reading) -> pl.Series:
    """The Int128 column of one reading."""
    if reading.kind == "label":
        return _labels(canonical(column), reading)
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return _from_whole(column, reading)
    text = column.cast(pl.String) if column.dtype.is_float() else text_of(column)
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return _from_whole(whole, reading)
    return _from_text(text, reading)


def fault(which: Fault) -> pl.Expr:
    return _wide(FAULT_BASE + which)


def _wide(number: int) -> pl.Expr:
    return pl.lit(number, dtype=pl.Int128)


def _from_whole(whole: pl.Series, reading: Reading) -> pl.Series:
    number = pl.lit(whole).cast(pl.Int128, strict=False)
    limit = VALUE_LIMIT // 10**reading.decimals
    value = (
        pl.when(whole.is_null())
        .then(_blank(reading))
        .when(number.is_between(_wide(-limit), _wide(limit), closed="none"))
        .then(_checked(number * _wide(10**reading.decimals), reading))
        .otherwise(_unreadable(Fault.TOO_LARGE, reading))
    )
    return pl.select(value).to_series()


def _from_text(text: pl.Series, reading: Reading) -> pl.Series:
    places = reading.decimals if reading.kind == "real" else _COUNT_DECIMALS
    scaled = text.cast(pl.Decimal(38, places), strict=False).to_physical()
    if scaled.null_count() > text.null_count():
        text = text.str.strip_chars().str.to_lowercase()
        text = text.replace((_FLAGS if reading.kind == "flag" else _BOOLEANS) | {"": None})
        scaled = text.cast(pl.Decimal(38, places), strict=False).to_physical()
    exact, unit = pl.lit(scaled), _wide(10 ** (places - reading.decimals))
    limit = _wide(VALUE_LIMIT * 10 ** (places - reading.decimals))
    vanished = (exact == 0) & _matches(text, scaled == 0, r"^[^eE]*[1-9]")
    value = (
        pl.when(text.is_null())
        .then(_blank(reading))
        .when(scaled.is_null() & ~_matches(text, scaled.is_null(), _NUMBER))
        .then(_unreadable(Fault.NOT_A_NUMBER, reading))
        .when(scaled.is_null() | (exact.abs() >= limit))
        .then(_unreadable(Fault.TOO_LARGE, reading))
    )
    if reading.kind == "real":
        return pl.select(value.when(vanished).then(fault(Fault.ROUNDS_TO_ZERO)).otherwise(exact)).to_series()
    value = value.when(vanished | (exact % unit != 0)).then(_unreadable(Fault.FRACTIONAL_COUNT, reading))
    return pl.select(value.otherwise(_checked(exact // unit, reading))).to_series()


def _matches(text: pl.Series, among: pl.Series, pattern: str) -> pl.Series:
    """Whether each text matches, tried only on the few rows `among`."""
    rows = among.arg_true()
    return pl.repeat(False, text.len(), eager=True).scatter(rows, text.gather(rows).str.contains(pattern))


def _checked(value: pl.Expr, reading: Reading) -> pl.Expr:
    if reading.kind == "flag":
        return pl.when(value.is_between(0, 1)).then(value).otherwise(fault(Fault.NOT_YES_OR_NO))
    if reading.kind == "count":
        return pl.when(value >= 0).then(value).otherwise(fault(Fault.NEGATIVE_COUNT))
    return value


def _unreadable(why: Fault, reading: Reading) -> pl.Expr:
    return fault(Fault.NOT_YES_OR_NO if reading.kind == "flag" else why)


def _blank(reading: Reading) -> pl.Expr:
    return _wide(0) if reading.missing == "zero" else fault(Fault.MISSING)


def _labels(text: pl.Series, reading: Reading) -> pl.Series:
    positions = {label: position for position, label in enumerate(canonical_settings(reading.categories))}
    blank = _wide(positions.pop(None, FAULT_BASE + Fault.MISSING))
    known = text.replace_strict(positions, default=None, return_dtype=pl.Int64).cast(pl.Int128)
    value = pl.when(text.is_null()).then(blank).otherwise(pl.lit(known).fill_null(fault(Fault.UNKNOWN_CATEGORY)))
    return pl.select(value).to_series()
