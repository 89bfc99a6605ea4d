"""Probabilities of exceeding, and evidence, against closed forms in mpmath."""

import itertools

import mpmath as mp
import pytest
from pytest import approx


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def beta_exceeds(*parameters):
    """The finite sum that holds when the first alpha is whole."""
    a1, b1, a2, b2 = map(mp.mpf, parameters)
    terms = (log_beta(a2 + i, b1 + b2) - mp.log(b1 + i) - log_beta(1 + i, b1) for i in range(int(a1)))
    return float(mp.fsum(mp.exp(term - log_beta(a2, b2)) for term in terms))


@pytest.mark.parametrize(
    "parameters",
    [
        (1, 1, 1, 1),
        (31, 971, 1, 1001),
        (311, 9691, 301, 9701),
        (1, 1, 1e11, 1e13),
        (1, 99, 1e7, 1e9),
        (3, 1e13, 2.5, 1e13),
        (1, 1e-3, 1e-3, 1e-3),
        (2, 1e13, 1e-3, 1),
        (5, 1e-3, 1e13, 1e-3),
        (1, 0.5, 0.5, 0.5),
        (400, 3, 90, 0.7),
    ],
)
def test_beta_exceeds(call, parameters):
    expected = beta_exceeds(*parameters)
    assert call("beta_exceeds", *parameters) == approx(expected, abs=1e-9)
    assert call("beta_exceeds", *parameters[2:], *parameters[:2]) == approx(1 - expected, abs=1e-9)


def test_a_clear_winner_is_all_but_certain(call):
    assert 0.999999999 < call("beta_exceeds", 31, 971, 1, 1001) < 1


@pytest.mark.parametrize(("a", "b"), list(itertools.product([1e-3, 2, 1e13], repeat=2)))
def test_equal_betas_are_even(call, a, b):
    assert call("beta_exceeds", a, b, a, b) == approx(0.5, abs=1e-8)


def test_huge_betas_differ_like_normals(call):
    expected = mp.ncdf(mp.log1p(mp.mpf(4e6) / 1e13) / mp.sqrt(4 / mp.mpf(1e13)))
    assert call("beta_exceeds", 1e13 + 4e6, 1e13, 1e13, 1e13) == approx(float(expected), abs=1e-7)


@pytest.mark.parametrize("parameters", [(1, 1, 1, 3), (30, 1000, 22.5, 990), (2, 1e4, 1e-3, 1), (300, 1e3, 3e12, 1e13)])
def test_gamma_exceeds(call, parameters):
    a1, r1, a2, r2 = map(mp.mpf, parameters)
    share = r1 / (r1 + r2)
    expected = mp.fsum(mp.binomial(a2 + i - 1, i) * share**i * (1 - share) ** a2 for i in range(int(a1)))
    assert call("gamma_exceeds", *parameters) == approx(float(expected), abs=1e-9)


@pytest.mark.parametrize(("a", "b"), list(itertools.product([1e-3, 1, 970, 1e13], repeat=2)))
def test_evidence_of_counts(call, a, b):
    for k, n in [(0, 0), (0, 4), (4, 4), (37, 100), (2.5, 80.25), (3e10, 1e12)]:
        a, b, k, n = map(mp.mpf, (a, b, k, n))
        ways = mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)
        binomial = ways + log_beta(a + k, b + n - k) - log_beta(a, b)
        ways = mp.loggamma(a + k) - mp.loggamma(a) - mp.loggamma(k + 1)
        poisson = ways + a * mp.log(b / (b + n)) + (k * mp.log(n / (b + n)) if k else 0)
        arguments = [float(value) for value in (a, b, k, n)]
        assert call("beta_log_evidence", *arguments) == approx(float(binomial), rel=1e-8, abs=1e-8)
        assert call("gamma_log_evidence", *arguments) == approx(float(poisson), rel=1e-8, abs=1e-8)


def test_a_bayes_factor_survives_a_trillion_trials(call):
    flat, informed = (call("beta_log_evidence", *prior, 3e10, 1e12) for prior in [(1, 1), (30, 970)])
    assert round(flat - informed, 7) == -4.3006674


def test_normal_evidence_is_the_product_of_predictives(call):
    mu, kappa, shape, scale, total = 1.9, 1, 0.5, 0.005, 0
    for x in [1.64, 1.7, 1.72, 1.74, 1.82]:
        squared = 2 * scale * (kappa + 1) / kappa
        total -= log_beta(shape, 0.5) + mp.log(squared) / 2 + (shape + 0.5) * mp.log1p((x - mu) ** 2 / squared)
        scale += kappa * (x - mu) ** 2 / (kappa + 1) / 2
        mu, kappa, shape = (kappa * mu + x) / (kappa + 1), kappa + 1, shape + 0.5
    assert call("normal_log_evidence", 1, 0.5, 0.005, 5, scale) == approx(float(total), abs=1e-10)
