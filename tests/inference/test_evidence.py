import math

import pytest
from pytest import approx

import posterity
from posterity.errors import ConfigError
from tests.inference.logs import FLAT, counted, observed, only


def test_between_priors_at_a_trillion_trials():
    ledger = counted([("a", 0, 3 * 10**10, 10**12)], prior=FLAT)
    row = only(posterity.evidence(ledger, "m", against="alpha=30,beta=970"))
    assert row["log_bayes_factor"] == approx(-4.3006674, abs=1e-7)
    assert (row["prior"], row["against"]) == ("alpha=1, beta=1", "alpha=30, beta=970")


def test_against_a_point_null():
    """Under a flat prior each of the n + 1 totals is equally likely."""
    row = only(posterity.evidence(counted([("girls", 0, 437, 980)], prior=FLAT), "m", null=0.5))
    assert row["bayes_factor"] == approx(2**980 / (981 * math.comb(980, 437)))


def test_a_null_for_categories():
    ledger = observed({"x": [2], "y": [0], "z": [0]}, {"family": "categorical", "value": ["x", "y", "z"]})
    assert only(posterity.evidence(ledger, "m", null=[0.5, 0.25, 0.25]))["bayes_factor"] == approx((1 / 6) / 0.25)
    with pytest.raises(ConfigError, match="each of x, y, z"):
        posterity.evidence(ledger, "m", null=0.5)


def test_differing_against_one_shared_rate():
    row = only(posterity.evidence(counted([("a", 0, 2, 10), ("b", 0, 9, 12)], prior=FLAT), "m"))
    assert row["bayes_factor"] == approx(23 * math.comb(22, 11) / (11 * math.comb(10, 2) * 13 * math.comb(12, 9)))


def test_an_improper_prior_gives_no_factor():
    ledger = observed({"k": [1, 1, 2, 2], "x": [1, 2, 3, 5]}, {"family": "normal", "by": ["k"], "value": "x"})
    proper = {"mu": 0, "kappa": 1, "shape": 1, "scale": 1}
    for rival in ({}, {"null": 0}, {"against": proper}):
        with pytest.warns(UserWarning, match="improper"):
            assert posterity.evidence(ledger, "m", **rival)["bayes_factor"].is_null().all()
    assert posterity.evidence(ledger, "m", null=0, prior=proper)["bayes_factor"].is_finite().all()


def test_a_prior_from_the_same_data_is_owned_up_to():
    with pytest.warns(UserWarning, match="same data"):
        posterity.evidence(counted([("a", 0, 2, 10)]), "m", null=0.5)


def test_one_key_cannot_differ():
    with pytest.raises(ConfigError, match="two or more"):
        posterity.evidence(counted([("a", 0, 2, 10)]), "m")


@pytest.mark.parametrize("rival", [{"null": 0.5}, {"against": "alpha=2,beta=2"}])
def test_key_fields_named_like_results_are_kept(rival):
    fields = ["prior", "against", "key_prior", "bayes_factor"]
    row = only(posterity.evidence(counted([("a", "b", "c", "d", 0, 2, 10)], by=fields, prior=FLAT), "m", **rival))
    assert [row[name] for name in ("key_key_prior", "key_against", "key_prior", "key_bayes_factor")] == list("abcd")
    assert row["prior"] == "alpha=1, beta=1"
