import polars as pl
import pytest
from pytest import approx

import posterity
from posterity.errors import ConfigError
from tests.inference.logs import FLAT, observed, only

ROWS = [("a", "top", 30, 1000), ("a", "side", 10, 1000), ("b", "side", 20, 1000), ("c", "side", 0, 4)]


@pytest.fixture(scope="module")
def ledger():
    metric = {"family": "binomial", "value": "s", "trials": "t"}
    metrics = {field: metric | {"by": [field]} for field in ("ad", "slot")} | {"other": metric | {"trials": 1000}}
    config = {"name": "test", "impressions": {"topic": "log"}, "metrics": metrics}
    return posterity.fold(config, pl.DataFrame(ROWS, ["ad", "slot", "s", "t"], orient="row"))


def test_a_flat_prior_is_laplaces_smoothing(ledger):
    row = only(posterity.combine(ledger, ["ad", "slot"], where={"ad": "b", "slot": "top"}, prior=FLAT))
    yes, no = 61 * (21 / 63) * (31 / 62), 2945 * (981 / 2947) * (971 / 2946)
    assert row == {"ad": "b", "slot": "top", "n_ad": 1000, "n_slot": 1000, "mean": approx(yes / (yes + no))}


def test_by_default_a_rare_or_unseen_value_changes_next_to_nothing(ledger):
    frame = posterity.combine(ledger, ["ad", "slot"], where={"ad": ["c", "never"]}, by="slot")
    assert frame.select("ad", "slot", "n_ad").rows() == [
        ("c", "side", 4),
        ("c", "top", 4),
        ("never", "side", 0),
        ("never", "top", 0),
    ]
    assert frame["mean"].to_list() == approx([0.015, 0.03] * 2, rel=0.1)


def test_categories_get_shares():
    rows = {"f": ["x", "x", "y"], "g": ["u", "v", "v"], "c": ["p", "q", "r"]}
    ledger = observed(rows, {"family": "categorical", "by": ["f", "g"], "value": "c", "categories": ["p", "q", "r"]})
    frame = posterity.combine(ledger, "m", where={"f": "y", "g": "u"})
    assert frame["mean"].to_list() == approx([2 / 5, 1 / 5, 2 / 5])


@pytest.mark.parametrize(
    ("metrics", "where", "named"),
    [
        (["ad", "other"], {"ad": "a"}, "different things"),
        (["ad"], {"slot": "top"}, "not a key field"),
        (["ad"], {}, "combination"),
    ],
)
def test_what_cannot_be_combined_is_refused(ledger, metrics, where, named):
    with pytest.raises(ConfigError, match=named):
        posterity.combine(ledger, metrics, where=where)
