import numpy as np
import pytest
from pytest import approx

from posterity import PosterityError, posterior

FLAT = {"alpha": 1, "beta": 1}


def test_textbook_answers(data):
    girls = posterior("bernoulli", FLAT, successes=437, trials=980)
    assert (girls.quantile(0.5), *girls.interval()) == approx((0.446, 0.415, 0.477), abs=5e-4)
    words = (data / "textbook" / "light.txt").read_text().split()
    light = posterior("normal", values=[float(word) for word in words[-66:]])
    assert (light.mean, *light.interval()) == approx((26.2121, 23.5706, 28.8537), abs=5e-5)


def test_large_values_keep_their_spread():
    prior = {"mu": 1e9 + 2, "kappa": 1, "shape": 1, "scale": 1}
    assert posterior("normal", prior, values=1e9 + np.arange(1, 4)).parameters["scale"] == 2


@pytest.mark.parametrize(
    ("family", "settings", "values"),
    [
        ("bernoulli", {"prior": FLAT}, [True, False, True, True]),
        ("exponential", {}, [1, 2.5, 3, 4]),
        ("normal", {"sigma": 2}, [1, 2.5, 3, 4]),
        ("lognormal", {}, [1, 2.5, 3, 4]),
        ("multivariate_normal", {}, [[1, 2], [2, 1], [3, 5], [4, 3], [0, 1], [2, 2]]),
    ],
)
def test_updating_in_steps_equals_updating_at_once(family, settings, values):
    stepwise = posterior(family, **settings, values=values[:2]).update(values=values[2:])
    whole = posterior(family, **settings, values=values)
    assert np.ravel([stepwise.mean, stepwise.sd]) == approx(np.ravel([whole.mean, whole.sd]))


def test_an_update_must_have_the_same_categories():
    with pytest.raises(PosterityError, match="3 numbers"):
        posterior("categorical", counts=[1, 2, 3]).update(counts=[1, 2])


def test_no_data_leaves_the_prior():
    assert posterior("binomial", FLAT, successes=0, trials=0).parameters == FLAT
    assert posterior("bernoulli", FLAT, values=[]).parameters == FLAT


def test_draws_and_scipy_agree():
    rate = posterior("poisson", {"shape": 2, "rate": 1}, events=[3, 5], exposure=[1.5, 2.5])
    (draws,) = rate.draw(20_000, seed=0).values()
    assert (draws.mean(), draws.std()) == approx((rate.to_scipy().mean(), rate.to_scipy().std()), rel=0.02)
    assert rate.predictive(3).mean() == approx(6)


@pytest.mark.parametrize(
    ("family", "data", "named"),
    [
        ("binomial", {"successes": 5, "trials": 3}, "more successes than trials"),
        ("binomial", {"successes": 5}, "needs trials"),
        ("binomial", {"successes": [1, 2, 3], "trials": [4, 5]}, "one for each"),
        ("poisson", {"events": -5}, "negative"),
        ("poisson", {"values": 5}, "as events"),
        ("normal", {"values": [1, float("nan")]}, "impossible"),
        ("normal", {"values": 1e-39}, "rounds to zero"),
        ("beta", {"values": 1}, "no family"),
    ],
)
def test_impossible_data_are_refused_with_the_reason(family, data, named):
    with pytest.raises(PosterityError, match=named):
        posterior(family, **data)
