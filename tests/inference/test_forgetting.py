import numpy as np
import polars as pl
import pytest
from pytest import approx

import posterity
from posterity.errors import ConfigError
from tests.inference.logs import DAY, FLAT, counted, observed, only

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_evidence_halves_with_each_half_life():
    ledger = counted([("a", 0, 8, 80), ("a", 7, 4, 20), ("a", 14, 1, 10)], prior=FLAT, half_life="7d")
    row = only(posterity.report(ledger, "m"))
    assert (row["n"], row["alpha"], row["beta"]) == (110, 1 + 2 + 2 + 1, 1 + 18 + 8 + 9)
    assert only(posterity.report(ledger, "m", until="2025-01-09"))["alpha"] == 1 + 4 + 4


@pytest.mark.parametrize("until", ["2025-04-12", "2125-01-01"])
def test_left_alone_a_key_returns_to_its_prior(until):
    row = only(
        posterity.report(counted([("a", 0, 3, 100)], prior={"alpha": 2, "beta": 50}, half_life="1d"), "m", until=until)
    )
    assert (row["alpha"], row["beta"], row["prior_share"]) == (2, 50, 1)


def test_an_event_from_2099_decays_nothing_and_is_counted():
    honest = [("a", day, 3, 100) for day in range(5)]
    alone, beside = (
        posterity.report(counted(rows, prior=FLAT, half_life="1d"), "m")
        for rows in (honest, [("b", 27_100, 1, 1), *honest])
    )
    assert beside.head(1).equals(alone)
    assert beside.select("n", "alpha").row(1) == (1, 2)


def test_the_same_rewards_in_another_order_give_the_same_bits():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"k": rng.integers(0, 5, 3000), "time": rng.integers(0, 40 * DAY, 3000), "x": rng.normal(9, 2, 3000).round(4)}
    )
    metric = {"family": "normal", "by": ["k"], "value": "x", "half_life": "5d"}
    first, second = (
        posterity.report(observed(rows.sample(fraction=1, shuffle=True, seed=seed), metric), "m") for seed in (1, 2)
    )
    assert first.equals(second)
    weights = 0.5 ** ((39 - rows.filter(k=0)["time"].to_numpy() // DAY) / 5)
    assert first["mean"][0] == approx(np.average(rows.filter(k=0)["x"], weights=weights), rel=1e-12)


def test_the_nile(data):
    years = pl.read_csv(data / "textbook" / "nile.csv", new_columns=["year", "flow"])
    metric = {
        "family": "normal",
        "value": "flow",
        "sigma": 15099**0.5,
        "drift": 1469.1,
        "prior": {"mu": 0, "precision": 1e-7},
    }
    config = {"name": "nile", "bucket": "1y", "impressions": {"topic": "flow", "time": "day"}, "metrics": {"m": metric}}
    ledger = posterity.fold(config, years.with_columns(day=pl.date("year", 1, 1)))
    row = only(posterity.report(ledger, "m"))
    assert (row["mean"], row["sd"] ** 2) == approx((798.3703, 4032.158), abs=5e-4)
    assert posterity.history(ledger, "m")["mean"][-1] == row["mean"]
    assert posterity.backtest(ledger, "m").scores["log_evidence"][-1] == approx(-632.5442, abs=5e-5)


def test_the_filter_agrees_with_the_joint_normal_across_gaps():
    days, values, now = np.array([0, 0, 1, 5]), np.array([1.0, 2, 4, 3]), 9
    rows = {"k": ["a"] * 4 + ["b"], "time": [*days * DAY, now * DAY], "x": [*values, 0]}
    metric = {
        "family": "normal",
        "by": ["k"],
        "value": "x",
        "sigma": 2,
        "drift": 0.5,
        "prior": {"mu": 0, "precision": 0.1},
    }
    row = posterity.report(observed(rows, metric), "m").row(0, named=True)
    with_level = 10 + 0.5 * days
    gain = np.linalg.solve(10 + 0.5 * np.minimum.outer(days, days) + 4 * np.eye(4), with_level)
    expected = (gain @ values, 10 + 0.5 * now - gain @ with_level, 1 - gain.sum())
    assert (row["mean"], row["sd"] ** 2, row["prior_share"]) == approx(expected)


@pytest.mark.parametrize(
    ("metric", "named"),
    [
        ({"drift": 1}, "needs sigma"),
        ({"drift": -1, "sigma": 1}, "variance"),
        ({"drift": 1, "sigma": 1, "half_life": "1d"}, "only one"),
        ({"half_life": "0d"}, "longer than zero"),
        ({"by": ["x"], "prior_by": ["x"], "prior": "pooled"}, "empirical"),
    ],
)
def test_impossible_settings_are_refused(metric, named):
    with pytest.raises(ConfigError, match=named):
        observed({"x": [1]}, {"family": "normal", "value": "x"} | metric)
