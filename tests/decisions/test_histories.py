"""Decisions on public logs, and on evidence that is old, young or spread over many keys."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

from posterity.config import parse_config
from posterity.inference.basis import basis_of
from posterity.inference.decisions import Chooser, ChooseRequest, CompareRequest, compare
from posterity.inference.options import Options
from posterity.replay.fold import replay_frames


def test_upworthy_questions_do_worse_within_tests_than_pooled(ledger_of, data):
    tests = pl.read_csv(data / "upworthy" / "question.csv").rename({"impressions": "views"})
    ledger = ledger_of(tests.to_dict(), by=["id", "question"])
    pooled = compare(ledger, "m", CompareRequest(baseline="no"), Options(by=["question"])).frame
    within = compare(ledger, "m", CompareRequest(baseline="no", within=["id"])).frame
    assert pooled["lift"][1] == approx(-0.068, abs=0.001)
    assert within["lift"][1] == approx(-0.09, abs=0.005)


@pytest.mark.parametrize("prior", [None, "empirical"])
def test_no_clicks_in_four_is_not_the_best_of_the_open_bandit(ledger_of, data, prior):
    log = pl.read_csv(data / "open-bandit" / "thompson.csv.gz", columns=["item_id", "click"])
    ledger = ledger_of(log.to_dict(), family="bernoulli", value="click", by=["item_id"])
    frame, notes = compare(ledger, "m", options=Options(prior=prior))
    assert frame["n"].min() == 4
    assert frame["n"][0] > 4
    assert any("falls back" in note for note in notes) == (prior == "empirical")


def test_a_key_left_alone_for_a_hundred_half_lives_has_its_prior(ledger_of):
    times = ["2025-01-01"] + ["2025-04-11"] * 200
    columns = {"time": times, "ad": ["old"] + ["busy"] * 200, "clicks": [3] + [1] * 200, "views": [100] * 201}
    ledger = ledger_of(columns, half_life="1d", prior={"alpha": 2, "beta": 8})
    frame = compare(ledger, "m", CompareRequest(keys=["old", "unseen"])).frame
    assert frame["mean"].to_list() == approx([0.2, 0.2])
    assert frame["p_best"].to_list() == approx([0.5, 0.5])


def test_a_young_key_is_not_judged_by_conversions_still_to_come():
    rng, day = np.random.default_rng(4), 86_400
    starts = np.concatenate([rng.uniform(0, 30 * day, 60_000), rng.uniform(29 * day, 30 * day, 20_000)])
    ads, times = np.repeat(["old", "young"], [60_000, 20_000]), 1.7e9 + starts
    sold = times + rng.exponential(2 * day, len(times))
    seen = (rng.random(len(times)) < np.where(ads == "old", 0.03, 0.05)) & (sold < times.max())
    config = {
        "name": "ads",
        "impressions": {"topic": "views", "id": "id", "time": "time"},
        "outcomes": {"sale": {"topic": "sales", "impression": "id", "time": "time"}},
        "metrics": {"m": {"family": "bernoulli", "by": ["ad"], "outcome": "sale", "window": "14d"}},
    }
    views = pl.DataFrame({"id": range(len(times)), "time": times.round(), "ad": ads})
    sales = pl.DataFrame({"id": np.flatnonzero(seen), "time": sold[seen].round()})
    ledger = replay_frames(parse_config(config), {"views": views, "sales": sales})
    best = compare(ledger, "m").frame.row(0, named=True)
    assert best["ad"] == "young"
    assert best["low"] < 0.05 < best["high"]
    choice = Chooser.of(ledger).choose(ChooseRequest("m", seed=1))
    assert choice.chosen == ["young"]
    assert "corrected for delay" in choice.notes[0]


def test_thousands_of_zipf_keys_are_compared_under_a_converged_prior(ledger_of):
    rng = np.random.default_rng(5)
    views = 500_000 // np.arange(1, 5001)
    clicks = rng.binomial(views, rng.beta(2, 60, 5000))
    ledger = ledger_of({"ad": range(5000), "clicks": clicks, "views": views}, prior="empirical")
    prior = basis_of(ledger, "m").prior
    assert prior == approx({"alpha": 2, "beta": 60}, rel=0.1)
    frame = compare(ledger, "m").frame
    draws = rng.beta(prior["alpha"] + clicks, prior["beta"] + views - clicks, (1000, 5000))
    assert frame["p_best"].sum() == approx(1)
    assert frame["p_best"][0] == approx((draws.argmax(axis=1) == int(frame["ad"][0])).mean(), abs=0.045)


def test_an_unseen_key_has_the_prior_of_its_group(ledger_of):
    rng = np.random.default_rng(6)
    clicks = rng.binomial(2000, np.concatenate([rng.beta(20, 1980, 50), rng.beta(20, 80, 50)]))
    columns = {"shop": ["poor"] * 50 + ["rich"] * 50, "ad": range(100), "clicks": clicks, "views": [2000] * 100}
    chooser = Chooser.of(ledger_of(columns, by=["shop", "ad"], prior_by=["shop"], prior="empirical"))
    choice = chooser.choose(ChooseRequest("m", ["poor", "rich"], {"ad": "new"}, propensity=True))
    assert (choice.chosen, choice.propensities) == (["rich"], approx([1]))
