"""CDFs and quantiles against mpmath."""

import itertools
import math

import mpmath as mp
import pytest
from pytest import approx

SHAPES = [1e-3, 0.5, 3, 190, 1000, 1e7, 1e13]
PROBABILITIES = [1e-30, 0.025, 0.45, 0.995]


def below(log_density, u, mode, width):
    """The mass below u, by integrating the tail that leads away from the mode."""
    side, height = (1 if u > mode else -1), log_density(u)
    edges = [0, min(width, 1)]
    while log_density(u + side * edges[-1]) > height - 45:
        edges.append(edges[-1] * 3)
    with mp.workdps(14):
        relative = mp.workdps(32)(lambda t: mp.exp(log_density(u + side * t) - height))
        tail = mp.quad(relative, edges, method="gauss-legendre")
    return 1 - tail * mp.exp(height) if u > mode else tail * mp.exp(height)


def beta_reference(a, b, x):
    """The CDF, and x times the density."""
    a, b, x = mp.mpf(a), mp.mpf(b), mp.mpf(x)
    log_beta, u = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b), mp.log(x / (1 - x))

    def log_density(u):
        return a * u - (a + b) * mp.log1p(mp.exp(u)) - log_beta

    if a + b < 10:
        return mp.betainc(a, b, 0, x, regularized=True), mp.exp(log_density(u)) / (1 - x)
    return below(log_density, u, mp.log(a / b), mp.sqrt(1 / a + 1 / b)), mp.exp(log_density(u)) / (1 - x)


def gamma_reference(a, x):
    a, u = mp.mpf(a), mp.log(x)
    log_gamma = mp.loggamma(a)

    def log_density(u):
        return a * u - mp.exp(u) - log_gamma

    return below(log_density, u, mp.log(a), 1 / mp.sqrt(a)), mp.exp(log_density(u))


@pytest.mark.parametrize(("a", "b"), list(itertools.product(SHAPES, repeat=2)))
def test_beta(call, a, b):
    for p in PROBABILITIES:
        x = call("beta_quantile", a, b, p)
        if x < 1e-300:
            assert beta_reference(a, b, 1e-300)[0] > p
        elif x > 1 - 1e-15:
            assert beta_reference(a, b, 1 - 2e-15)[0] < p
        else:
            cdf, slope = beta_reference(a, b, x)
            assert abs(cdf - p) / slope < 1e-9
            assert call("beta_cdf", a, b, x) == approx(float(cdf), rel=1e-8, abs=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_gamma(call, shape):
    for p in [*PROBABILITIES, 1 - 1e-12]:
        x = call("gamma_quantile", shape, 4, p)
        if x < 1e-300:
            assert gamma_reference(shape, 4e-300)[0] > p
        else:
            cdf, slope = gamma_reference(shape, 4 * x)
            assert abs(cdf - p) / slope < 1e-9
            assert call("gamma_cdf", shape, 4, x) == approx(float(cdf), rel=1e-8, abs=0)


@pytest.mark.parametrize("df", SHAPES)
def test_student_t(call, df):
    for t in [-30, -2, -1e-3, 0.7, 3]:
        tail = beta_reference(df / 2, 0.5, df / (df + mp.mpf(t) ** 2))[0] / 2
        p = float(tail if t < 0 else 1 - tail)
        assert call("student_t_cdf", df, 10, 2, 10 + 2 * t) == approx(p, rel=1e-8, abs=0)
        assert call("student_t_quantile", df, 0, 2, p) == approx(2 * t, rel=1e-8)


@pytest.mark.parametrize("z", [-37, -8, -1.96, -1e-6, 0, 0.3, 1.7, 5])
def test_normal(call, z):
    p = float(mp.ncdf(z))
    assert call("normal_cdf", 3, 0.5, 3 + z / 2) == approx(p, rel=1e-10, abs=0)
    assert call("normal_quantile", 0, 0.5, p) == approx(z / 2, rel=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "p", "quantile", "places"),
    [
        (7, 13, 0.025, 0.163, 3),
        (55, 95, 0.975, 0.445, 3),
        (1000, 9090, 0.025, 0.09335373, 8),
        (1000, 9090, 0.975, 0.10501284, 8),
        (1000, 1e9, 0.025, 9.389721e-7, 13),
        (1000, 1e9, 0.975, 1.062920e-6, 12),
        (1e11, 1e13, 0.995, 0.009901070347, 12),
    ],
)
def test_quantiles_that_other_libraries_miss(call, a, b, p, quantile, places):
    assert round(call("beta_quantile", a, b, p), places) == quantile


def test_the_ends(call):
    assert [call("beta_quantile", 2, 3, p) for p in (0, 1)] == [0, 1]
    assert [call("gamma_quantile", 2, 3, p) for p in (0, 1)] == [0, math.inf]
    assert [call("normal_quantile", 2, 3, p) for p in (0, 0.5, 1)] == [-math.inf, 2, math.inf]
    assert [call("beta_cdf", 2, 3, x) for x in (-1, 0, 1, 7)] == [0, 0, 1, 1]
    assert [call("gamma_cdf", 2, 3, x) for x in (-1, 0, math.inf)] == [0, 0, 1]
    assert [call("normal_cdf", 2, 3, x) for x in (-math.inf, 2, math.inf)] == [0, 0.5, 1]


def test_nothing_underflows_or_overflows(call):
    shapes = [1e-10, 1e-3, 1, 250, 1e13, 1e20]
    for a, b in itertools.product(shapes, repeat=2):
        fractions = [5e-324, 1e-300, 1e-17, 0.3, 0.5, 1 - 1e-16]
        for function, parameters, arguments in [
            ("beta_cdf", (a, b), fractions),
            ("beta_quantile", (a, b), fractions),
            ("gamma_cdf", (a, b), [*fractions, 1e30, 1e308]),
            ("gamma_quantile", (a, b), fractions),
            ("student_t_cdf", (a, 0, b), [-1e308, -40, *fractions, 1e308]),
            ("student_t_quantile", (a, 0, b), fractions),
        ]:
            values = [call(function, *parameters, argument) for argument in arguments]
            assert not any(map(math.isnan, values))
            assert values == approx(sorted(values), rel=1e-9), (function, parameters)
