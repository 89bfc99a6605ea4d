from math import log

import numpy as np
import pytest
from pytest import approx

import posterity
from posterity.errors import ConfigError
from tests.inference.logs import DAY, FLAT, counted, observed, only


def scores(ledger, keys="all", **options):
    return posterity.backtest(ledger, "m", **options).scores.filter(keys=keys)


def simulated(rates):
    """From a rate for each day and ad."""
    successes = np.random.default_rng(0).binomial(200, rates)
    return counted([(ad, day, int(count), 200) for (day, ad), count in np.ndenumerate(successes)])


def test_a_small_case_by_hand():
    ledger = counted([("a", 0, 1, 8), ("a", 1, 1, 2), ("b", 1, 0, 1)], prior=FLAT)
    known, new = only(scores(ledger, "known")), only(scores(ledger, "new"))
    assert (known["log_loss"], known["log_evidence"]) == approx((-log(0.2 * 0.8) / 2, log(2 / 10 * 8 / 11)))
    assert (known["predicted"], known["observed"], new["n"], new["log_loss"]) == approx((0.2, 0.5, 1, log(2)))


def test_forgetting_is_as_in_the_report_of_the_day_before():
    ledger = counted([("a", 0, 8, 16), ("b", 1, 0, 1), ("a", 2, 0, 1)], prior={"alpha": 1, "beta": 9}, half_life="1d")
    then = only(posterity.report(ledger, "m", until="2025-01-03", where={"ad": "a"}))
    assert only(scores(ledger, "known"))["predicted"] == approx(then["mean"])


def test_the_pooled_prior_knows_nothing_of_later_buckets():
    assert only(scores(counted([("a", 0, 1, 100), ("b", 1, 900, 1000)]), "new"))["predicted"] == approx(0.01)


def test_a_true_model_is_calibrated_and_its_prior_wins():
    ledger = simulated(np.tile(np.random.default_rng(1).beta(20, 380, 150), (12, 1)))
    fitted = only(scores(ledger, prior="empirical"))
    assert fitted["coverage"] == approx(0.95, abs=0.015) and fitted["calibration_error"] < 0.002
    assert fitted["log_loss"] < only(scores(ledger, prior=FLAT))["log_loss"]
    bands = posterity.backtest(ledger, "m", prior="empirical").calibration
    assert bands.height == 10 and bands["observed"].to_list() == approx(bands["predicted"].to_list(), rel=0.1)


def test_drifting_rates_favour_a_half_life():
    logits = -2 + np.random.default_rng(1).normal(0, 0.15, (30, 30)).cumsum(axis=0)
    lasting, forgetting = scores(simulated(1 / (1 + np.exp(-logits))), half_life=["none", "1d"]).to_dicts()
    assert forgetting["log_loss"] < lasting["log_loss"] and lasting["coverage"] < 0.8


@pytest.mark.parametrize(
    ("metric", "draw"),
    [
        ({"family": "poisson"}, "poisson"),
        ({"family": "exponential"}, "exponential"),
        ({"family": "normal"}, "normal"),
        ({"family": "lognormal"}, "lognormal"),
        ({"family": "categorical", "categories": [0, 1, 2]}, "integers"),
        ({"family": "multivariate_normal", "value": ["x", "y"]}, "normal"),
    ],
)
def test_every_family_covers_its_own_data(metric, draw):
    rng = np.random.default_rng(2)
    x, y = np.round(getattr(rng, draw)(3, size=(2, 20_000)), 5)
    rows = {"k": rng.integers(0, 100, 20_000), "time": rng.integers(0, 10 * DAY, 20_000), "x": x, "y": y}
    row = only(scores(observed(rows, {"by": ["k"], "value": "x"} | metric)))
    assert row["coverage"] == approx(0.95, abs=0.025) and row["predicted"] == approx(row["observed"], rel=0.03)


def test_one_bucket_or_a_wrong_half_life_is_refused():
    with pytest.raises(ConfigError, match="two or more"):
        scores(counted([("a", 0, 1, 8)]))
    with pytest.raises(ConfigError, match="half_life must be"):
        scores(counted([("a", 0, 1, 8), ("a", 1, 1, 8)]), half_life="soon")
