import gc
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.events.fields import series_of
from posterity.events.text import canonical, digest

VALUES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**70), 2**70),
    st.floats(),
    st.text("01.- TRUEaN\t", max_size=6),
    st.binary(max_size=3),
    st.dates(),
    st.datetimes(timezones=st.sampled_from([None, UTC])),
    st.decimals(places=3, min_value=-100, max_value=100),
    st.just([1]),
    st.just({"a": 1}),
)


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([17, 17.0, "17", "17.0", " 17 ", "17.000", Decimal("17.00"), b"17"], "17"),
        ([True, "true", "True", "TRUE"], "true"),
        ([None, "", "  ", float("nan"), "NaN"], None),
        ([0, -0.0, "0.0", "-0.0"], "0"),
        ([1234567890123456789, "1234567890123456789"], "1234567890123456789"),
        ([1.1, Decimal("1.10"), "1.1"], "1.1"),
        ([1e-7, Decimal("1E-7")], "0.0000001"),
        ([1e21, 10**21], "1" + "0" * 21),
        ([date(2024, 1, 31), "2024-01-31"], "2024-01-31"),
        ([datetime(2024, 1, 31, 1, tzinfo=UTC)], "2024-01-31T01:00:00+00:00"),
    ],
)
def test_one_key_from_every_type(values, text):
    assert {canonical(pl.Series([value])).item() for value in values} == {text}
    assert set(canonical(series_of(values))) == {text}


@pytest.mark.parametrize("text", ["007", "007.0", "1.10", "1e3", "NA", "null", "10.0.0.0", "+1", "Nan", "tRue"])
def test_text_stays_as_written(text):
    assert canonical(pl.Series([text])).item() == text


def test_a_single_precision_float_keeps_its_short_form():
    assert canonical(pl.Series([0.1], dtype=pl.Float32)).item() == "0.1"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(VALUES, max_size=4))
def test_text_does_not_depend_on_neighbours(values):
    alone = [canonical(series_of([value, "text"]))[0] for value in values]
    assert canonical(series_of(values)).to_list() == alone


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.sampled_from(["TRUE", "False", "NaN"]) | st.text("01.- a\n", max_size=7), max_size=4))
def test_the_quick_test_misses_nothing(texts):
    def plainly(text):
        text = re.sub(r"^(0|-?[1-9]\d*|-0)\.0+$", lambda found: str(int(found[1])), (text or "").strip())
        return {"": None, "NaN": None, "TRUE": "true", "False": "false"}.get(text, text)

    assert canonical(pl.Series(["x", *texts], dtype=pl.String)[1:]).to_list() == [plainly(text) for text in texts]


def digest_of(*parts):
    high, low = digest([pl.Series([part]) for part in parts])
    return f"{high.item():016x}{low.item():016x}"


def test_id_digests_are_a_stored_format():
    assert digest_of("a") == "a96faf705af16834e6c632b61e964e1f"  # XXH3-128 of "a"
    assert digest_of("ab", "é") == digest_of("2:ab2:é")


def test_digesting_leaves_no_cycle_to_hold_the_ids():
    digest_of("first")
    gc.collect()
    digest_of("second")
    assert gc.collect() == 0


def test_fields_of_an_id_cannot_run_together():
    assert len({digest_of("ab", "c"), digest_of("a", "bc"), digest_of("a", "1:b"), digest_of("a1:", "b")}) == 4
