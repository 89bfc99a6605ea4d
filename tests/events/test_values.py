from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.events.values import read_values
from posterity.ledger.layout import FAULT_BASE, Fault, Reading


def read(values, kind, decimals=9, missing=None, categories=()):
    reading = Reading(0, "x", kind, decimals if kind == "real" else 0, missing, categories)
    column = read_values(pl.Series(values), reading)
    assert column.dtype == pl.Int128
    return [Fault(value - FAULT_BASE).name if value >= FAULT_BASE else value for value in column]


CASES = {
    "flag": [
        *((value, 0) for value in (0, "0", "FALSE", False, " no ", 0.0, "0.0")),
        *((value, 1) for value in (1, "1", True, "True", "Y", 1.0)),
        *((value, "NOT_YES_OR_NO") for value in (-1, 2, float("nan"), "NaN", "0.5", "maybe", "1e99")),
        (None, "MISSING"),
        (" ", "MISSING"),
    ],
    "count": [
        *((value, 68) for value in (68, "68", "68.0", 68.0, "6.8e1", "+68")),
        (-5, "NEGATIVE_COUNT"),
        (0.9, "FRACTIONAL_COUNT"),
        ("1e-30", "FRACTIONAL_COUNT"),
        ("9" * 23, 10**23 - 1),
        ("1e24", "TOO_LARGE"),
        ("yes", "NOT_A_NUMBER"),
    ],
    "real": [
        (0.1, 100_000_000),
        ("123456789012345.123456789", 123456789012345123456789),
        (1e9 + 1, 1_000_000_001 * 10**9),
        (-3, -3 * 10**9),
        ("0.000", 0),
        ("0e5", 0),
        (1e-39, "ROUNDS_TO_ZERO"),
        ("4E-10", "ROUNDS_TO_ZERO"),
        *((value, "TOO_LARGE") for value in (1e38, 10**15, -(10**15), "1E999", 2**63 - 1)),
        *((value, "NOT_A_NUMBER") for value in (float("inf"), "n/a", "1,5", "0x10", ".", "-")),
    ],
}


@pytest.mark.parametrize("kind", CASES)
def test_values_alone_and_together(kind):
    values, expected = map(list, zip(*CASES[kind], strict=True))
    assert [read([value], kind)[0] for value in values] == expected
    assert read([None if value is None else str(value) for value in values], kind) == expected


def test_a_blank_may_mean_zero():
    assert read(["3", None, ""], "count", missing="zero") == [3, 0, 0]


def test_labels_compare_as_text():
    labels = read(["b", "5.0", "TRUE", "c", None], "label", missing="zero", categories=(5, "b", True))
    assert labels == [1, 0, 2, "UNKNOWN_CATEGORY", "MISSING"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.from_regex(r"-?[0-9]{1,16}(\.[0-9]{0,9}(5|50{9,40}1?|49{9,40})?)?(e-?[12]?[0-9])?", fullmatch=True),
    st.integers(0, 18),
)
def test_reals_round_exactly_half_to_even(text, decimals):
    exact = Fraction(text) * 10**decimals
    expected = round(exact)
    if abs(expected) >= 10**24:
        expected = "TOO_LARGE"
    elif exact and not expected:
        expected = "ROUNDS_TO_ZERO"
    assert read([text], "real", decimals) == read([text, "?"], "real", decimals)[:1] == [expected]
