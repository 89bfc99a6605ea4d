"""Quantiles against integrals that mpmath takes to 30 digits."""

import itertools

import mpmath
import numpy as np
import pytest
from scipy import stats

from posterity.families.distributions.beta import Beta
from posterity.families.distributions.counts import BetaBinomial, NegativeBinomial
from posterity.families.distributions.gamma import Gamma
from posterity.families.distributions.lognormal import MeanOfLognormal
from posterity.families.distributions.normal import StudentT

SHAPES = (1e-3, 0.4, 3, 47.5, 700, 2e5, 1e9, 1e13)


def error_in(z, p, log_density, scale):
    """How far z is from the quantile. On a log or logit scale, that bounds the relative error of the value."""
    z, side, top = mpmath.mpf(z), -1 if p < 0.5 else 1, log_density(mpmath.mpf(z))
    cuts, here, width = [z], top, scale
    while here > top - 45:
        there, middle = (log_density(cuts[-1] + side * part * width) for part in (1, 0.5))
        bend = abs(here + there - 2 * middle)
        if width > scale and bend > (0.5 if width < 4 else 1e-13):
            width /= 2
        else:
            cuts, here, width = [*cuts, cuts[-1] + side * width], there, width * 2
    tail = abs(mpmath.quad(lambda t: mpmath.exp(log_density(t) - top), cuts, method="gauss-legendre", maxdegree=3))
    return abs(tail - min(p, 1 - p) / mpmath.exp(top))


@pytest.mark.parametrize(("a", "b"), list(itertools.combinations_with_replacement(SHAPES, 2)))
def test_beta(a, b):
    with mpmath.workdps(30):
        a_, b_ = mpmath.mpf(a), mpmath.mpf(b)
        log_beta = mpmath.loggamma(a_) + mpmath.loggamma(b_) - mpmath.loggamma(a_ + b_)
        for p in (1e-6, 0.025, 0.975, 1 - 1e-6):
            z = Beta(a, b).unbounded().quantile(p).item()
            if abs(z) < 750:
                density = lambda t: a_ * t - (a_ + b_) * mpmath.log1p(mpmath.exp(t)) - log_beta  # noqa: E731
                assert error_in(z, p, density, min(1, a**-0.5) / 2) < 1e-9
            assert Beta(b, a).unbounded().cdf(-z) == pytest.approx(1 - p, rel=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_gamma(shape):
    with mpmath.workdps(30):
        log_gamma = mpmath.loggamma(shape)
        for p in (0.025, 0.6, 0.975, 1 - 1e-9):
            if x := Gamma(shape, 1).quantile(p).item():
                density = lambda t: shape * t - mpmath.exp(t) - log_gamma  # noqa: E731
                assert error_in(mpmath.log(x), p, density, min(1, shape**-0.5) / 2) < 1e-9


@pytest.mark.parametrize("df", [0.05, 1, 2, 65, 1e4, 1e13])
def test_student_t(df):
    levels = np.array([[1e-6], [0.025], [0.5], [0.7]])
    assert stats.t.cdf(StudentT(df, 0, 1).quantile(levels), df) == pytest.approx(levels, rel=1e-10)


def test_quantiles_invert_the_cdf_across_the_whole_range():
    rng = np.random.default_rng(0)
    logit = Beta(*10 ** rng.uniform(-3, 13, (2, 30_000))).unbounded()
    for p in (1e-12, 0.025, 0.5, 0.995):
        z = logit.quantile(p)
        assert (np.abs(logit.cdf(z) - p) / np.exp(logit.log_pdf(z)))[np.abs(z) < 750].max() < 5e-10
        assert np.isfinite(z).all()
        assert [logit[key].quantile(p).item() for key in range(0, 30_000, 1500)] == z[::1500].tolist()


def test_the_ends_and_what_does_not_exist():
    assert Beta(2, 3).quantile([[0], [1]]).tolist() == [[0], [1]]
    assert Beta(2, 3).cdf([[-1], [0], [1], [2]]).ravel().tolist() == [0, 0, 1, 1]
    assert Gamma(2, 3).sf([[-1], [np.inf]]).ravel().tolist() == [1, 0]
    assert Beta(1, 4).log_pdf([[0], [-0.1]]).ravel() == pytest.approx([np.log(4), -np.inf])
    for improper in (Gamma(0, 0), Gamma(3, 0), StudentT(2, 5, 0)):
        found = [improper.sd(), improper.cdf(1), *improper.interval(), improper.draw(np.random.default_rng(0))]
        assert np.isnan(found).all()


@pytest.mark.parametrize(
    "counts",
    [
        BetaBinomial(10, 0.2, 0.4),
        BetaBinomial(1000, 31, 970),
        BetaBinomial(20_000, 7, 13),
        BetaBinomial(3000, 4e4, 1e4),
        NegativeBinomial(0.3, 2),
        NegativeBinomial(900, 0.1),
    ],
)
def test_predicted_counts(counts):
    reference, k = counts.to_scipy(), np.arange(20_001.0)
    cumulative = np.cumsum(reference.pmf(k))
    low, high = np.searchsorted(cumulative, [0.025, 0.975])
    assert np.ravel(counts.interval()).tolist() == [low, high]
    found = [counts.cdf(low), counts.sf(low), counts.log_pdf(high), counts.mean(), counts.sd()]
    expected = [cumulative[low], 1 - cumulative[low], reference.logpmf(high), reference.mean(), reference.std()]
    assert np.ravel(found) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("kappa", "shape", "scale"), [(2, 0.5, 0.3), (5, 2, 20), (400, 200, 2000), (1e6, 5e5, 1e5)])
def test_the_mean_of_a_lognormal_agrees_with_simulation(kappa, shape, scale):
    rng = np.random.default_rng(0)
    variance = scale / rng.gamma(shape, size=400_000)
    draws = rng.normal(3, np.sqrt(variance / kappa)) + variance / 2
    ends = MeanOfLognormal(3, kappa, shape, scale).unbounded().quantile([[0.025], [0.5], [0.975]])
    assert (draws < ends).mean(axis=1) == pytest.approx([0.025, 0.5, 0.975], abs=0.002)
