"""Empirical Bayes recovers the prior that made the data, or says why it cannot."""

import numpy as np
import pytest

from posterity.config import Metric
from posterity.families import family_of
from posterity.families.summary import Arrivals, Counts, Moments, Trials, Waits


def simulate(name, differ=True, keys=5000, seed=0):
    """Zipf traffic. Returns the family, what it saw, and the true prior."""
    rng = np.random.default_rng(seed)
    n, size = np.ceil(2e5 / np.arange(1, keys + 1)).astype(int), keys if differ else 1
    if name == "beta":
        hits = rng.binomial(n, rng.beta(2, 60, size))
        return {"family": "bernoulli"}, Trials(n, hits, n - hits), {"alpha": 2, "beta": 60}
    if name == "dirichlet":
        counts = rng.multinomial(n, rng.dirichlet([1, 4, 15], size))
        return {"family": "categorical", "categories": [1, 2, 3]}, Counts(n, counts), {"alpha": [1, 4, 15]}
    rate = rng.gamma(3, 1 / 40, size)
    if name == "poisson":
        return {"family": "poisson"}, Arrivals(n, rng.poisson(rate * n), n), {"shape": 3, "rate": 40}
    if name == "exponential":
        return {"family": "exponential"}, Waits(n, n, rng.gamma(n, 1 / rate)), {"shape": 3, "rate": 40}
    variance = 20 / rng.gamma(5, size=size) if name == "normal" else 4
    mean = rng.normal(rng.normal(1e6, np.sqrt(variance / 8), size), np.sqrt(variance / n))
    seen = Moments(n, mean, variance * rng.chisquare(n - 1))
    if name == "sigma":
        return {"family": "normal", "sigma": 2}, seen, {"mu": 1e6, "precision": 2}
    return {"family": "normal"}, seen, {"mu": 1e6, "kappa": 8} | ({"shape": 5, "scale": 20} if name == "normal" else {})


NAMES = ["beta", "dirichlet", "poisson", "exponential", "sigma", "normal", "one variance"]


@pytest.mark.parametrize("name", NAMES)
def test_the_fit_is_the_peak_near_the_truth_in_any_order(name):
    settings, seen, truth = simulate(name)
    family = family_of(Metric(value="x", **settings))
    fit = family.fit(seen)
    found = fit.prior.settings()
    assert fit.usable
    for parameter, value in truth.items():
        assert found[parameter] == pytest.approx(value, rel=0.1)
        for nudge in (0.999, 1.001):
            other = family.parse_prior(found | {parameter: np.multiply(found[parameter], nudge).tolist()})
            assert other.log_evidence(seen).sum() < fit.log_evidence
    shuffled = family.fit(seen[np.random.default_rng(1).permutation(len(seen))])
    assert (shuffled.prior.settings(), shuffled.log_evidence) == (found, fit.log_evidence)


@pytest.mark.parametrize("name", NAMES)
def test_keys_that_do_not_differ_give_a_strong_prior_or_the_default(name):
    degenerate = 0
    for seed in range(10):
        settings, seen, _ = simulate(name, differ=False, keys=100, seed=seed)
        family = family_of(Metric(value="x", **settings))
        fit = family.fit(seen)
        degenerate += fit.degenerate
        if fit.degenerate:
            assert fit.prior.settings() == family.default_prior(seen.total()).settings()
        else:
            assert fit.converged
            assert fit.prior.prior_share(seen[-1]).min() > 0.5
    assert degenerate >= 2


@pytest.mark.parametrize(
    ("successes", "failures", "reason"),
    [
        ([], [], "fewer than 3"),
        ([1, 9, 0], [9, 1, 0], "fewer than 3"),
        ([0, 0, 0], [5, 6, 7], "never been seen"),
        ([1, 0, 1, 0], [0, 1, 0, 1], "two different outcomes"),
        ([1e9, 2e9, 3e9], [9e9, 18e9, 27e9], "chance"),
    ],
)
def test_a_hopeless_fit_says_why(successes, failures, reason):
    fit = family_of(Metric(family="bernoulli", value="x")).fit(Trials(np.add(successes, failures), successes, failures))
    assert fit.degenerate
    assert reason in fit.reason
