import msgspec
import polars as pl
import pytest
from pytest import approx

import posterity
from posterity.errors import ConfigError
from posterity.inference.options import Options
from posterity.inference.reports import report
from tests.inference.logs import FLAT, HOUR, counted, observed, only

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COLUMNS = ["n", "alpha", "beta", "mean", "sd", "low", "high", "prior_share", "pending"]


@pytest.fixture(scope="module")
def ledger():
    rows = [("a", "top", 0, 4, 10), ("a", "top", 1, 11, 30), ("a", "side", 2, 37, 100), (None, "top", 1, 1, 5)]
    return counted(rows, by=("ad", "placement"), prior={"alpha": 3, "beta": 7})


def test_a_row_for_each_key_in_order_with_the_null_key_last(ledger):
    frame = posterity.report(ledger, "m")
    assert frame.columns == ["ad", "placement", *COLUMNS]
    assert frame.select("ad", "placement", "n").rows() == [("a", "side", 100), ("a", "top", 40), (None, "top", 5)]


@pytest.mark.parametrize(
    ("until", "expected"),
    [("2025-01-02", (7, 13, 0.163, 0.566)), ("2025-01-03", (18, 32, 0.234, 0.496)), (None, (55, 95, 0.292, 0.445))],
)
def test_rolling_up_applies_the_prior_once(ledger, until, expected):
    row = only(posterity.report(ledger, "m", by="ad", where={"ad": "a"}, until=until))
    assert (row["alpha"], row["beta"], row["low"], row["high"]) == approx(expected, abs=5e-4)


def test_above_predict_level_and_another_prior(ledger):
    asked = {"by": [], "where": {"ad": "a"}}
    row = only(posterity.report(ledger, "m", **asked, above=0.4, predict=300, level=0.5))
    assert (row["above"], row["predicted_mean"], row["prior_share"]) == approx((0.197, 110, 3 / 55), abs=5e-4)
    assert 0.33 < row["low"] < row["high"] < 0.40
    assert only(posterity.report(ledger, "m", **asked, prior="alpha=30,beta=70"))["alpha"] == 82
    assert only(posterity.report(ledger, "m", **asked, prior="mean=.5, strength=4"))["beta"] == 90


def test_a_key_never_seen_answers_with_the_prior(ledger):
    row = only(posterity.report(ledger, "m", where={"ad": "z", "placement": "top"}))
    assert (row["n"], row["alpha"], row["beta"], row["prior_share"]) == (0, 3, 7, 1)


def test_where_takes_lists_and_the_null_key(ledger):
    assert posterity.report(ledger, "m", where={"ad": None})["n"].to_list() == [5]
    assert posterity.report(ledger, "m", where={"ad": ["a", ""], "placement": "top"})["n"].to_list() == [40, 5]


def test_since_is_kept_and_until_left_out(ledger):
    assert only(posterity.report(ledger, "m", by=[], since="2025-01-02", until="2025-01-03"))["n"] == 35
    assert posterity.report(ledger, "m", since="2026").is_empty()


def test_times_are_in_the_configs_zone():
    rows = {"time": [0, 6 * HOUR], "x": [1, 0]}
    ledger = observed(rows, {"family": "bernoulli", "value": "x"}, timezone="America/New_York")
    assert only(posterity.report(ledger, "m", since="2025-01-01"))["n"] == 1
    assert [time.day for time in posterity.history(ledger, "m")["bucket"]] == [31, 1]


def test_a_time_may_not_split_a_buckets_impressions():
    ledger = observed({"time": [HOUR, 5 * HOUR], "x": [1, 0]}, {"family": "bernoulli", "value": "x"})
    assert only(posterity.report(ledger, "m", since="2025-01-01T01:00", until="2025-01-01T05:00:01"))["n"] == 2
    with pytest.raises(ConfigError, match="use 2025-01-01 or 2025-01-02"):
        posterity.report(ledger, "m", until="2025-01-01T03:00")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"by": "site"}, "its keys are ad, placement"),
        ({"by": ["ad", "ad"]}, "twice"),
        ({"where": {"site": "x"}}, '"site"'),
        ({"since": "last week"}, "since must be a date"),
        ({"since": "2025-02", "until": "2025-01"}, "before until"),
        ({"level": 95}, "level"),
        ({"above": float("nan")}, "above"),
        ({"predict": -1}, "predict"),
        ({"prior": "alpha=0,beta=1"}, "alpha must be above 0"),
        ({"prior": "alpha:1"}, "prior must be such as"),
        ({"levle": 0.9}, "levle"),
    ],
)
def test_wrong_options_are_named(ledger, options, named):
    with pytest.raises(ConfigError, match=named):
        posterity.report(ledger, "m", **options)


def test_mixture_weights_follow_the_evidence():
    prior = "[{weight=0.5, alpha=1, beta=1}, {weight=0.5, alpha=2, beta=1}]"
    row = only(posterity.report(counted([("a", 0, 1, 1)]), "m", prior=prior))
    assert (row["weight_1"], row["mean"]) == approx((3 / 7, 3 / 7 * 2 / 3 + 4 / 7 * 3 / 4))


def test_categorical_has_a_row_for_each_category():
    metric = {"family": "categorical", "by": ["poll"], "value": ["x", "y", "z"]}
    frame = posterity.report(observed({"poll": ["p", "q"], "x": [727, 0], "y": [583, 1], "z": [137, 0]}, metric), "m")
    assert frame.select("poll", "category", "alpha").rows()[:4] == [
        ("p", "x", 728),
        ("p", "y", 584),
        ("p", "z", 138),
        ("q", "x", 1),
    ]


def test_what_does_not_exist_yet_is_null():
    row = only(posterity.report(observed({"x": [5, 5, 5]}, {"family": "normal", "value": "x"}), "m"))
    assert (row["mu"], row["low"], row["high"]) == (5, None, None)


def test_history_reads_each_bucket_alone(ledger):
    assert posterity.history(ledger, "m", by="ad", where={"ad": "a"})["alpha"].to_list() == [7, 14, 40]


def test_the_largest_keys_can_be_asked_for(ledger):
    result = report(ledger, "m", most=2)
    assert result.frame.equals(posterity.report(ledger, "m").head(2))
    assert "of 3" in result.notes[-1]


def test_options_are_checked_when_decoded():
    with pytest.raises(ConfigError, match="level"):
        msgspec.json.decode(b'{"level": 2}', type=Options)


def test_keys_may_look_like_patterns_and_counts_may_be_huge():
    ledger = counted([("^a.*$", "0", 0, 1, 10**18)] * 20, by=("^.*$x", "len"), prior=FLAT)
    assert posterity.report(ledger, "m", where={"len": 0}).select(pl.nth(0, 1, 2)).row(0) == ("^a.*$", "0", 2e19)
