"""Posterior intervals and empirical Bayes for many keys, beside conjugate-models and SciPy."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from conjugate.distributions import Beta
from conjugate.models import binomial_beta
from scipy import optimize, special

from benchmarks.harness.measure import median_seconds
from benchmarks.harness.results import row
from posterity.config import Metric
from posterity.families import family_of
from posterity.families.summary import Arrivals, Moments, Trials

BERNOULLI, POISSON, NORMAL = (family_of(Metric(family=name, value="x")) for name in ("bernoulli", "poisson", "normal"))


def run(scale: float) -> Iterator[dict]:
    keys, rng = round(1_000_000 * scale), np.random.default_rng(0)
    for shape, n in (("Zipf traffic", zipf(keys)), ("all different", rng.integers(100, 1_000_000, keys))):
        yield from intervals(f"{keys:,} keys, {shape}", clicks(n, rng))
    for count in (5000, keys):
        yield from fits(f"{count:,} keys", zipf(count), rng)


def zipf(keys: int) -> np.ndarray:
    return np.ceil(20 * keys / np.arange(1, keys + 1)).astype(np.int64)


def clicks(n: np.ndarray, rng: np.random.Generator) -> Trials:
    successes = rng.binomial(n, rng.beta(2, 60, len(n)))
    return Trials(n, successes, n - successes)


def intervals(size: str, seen: Trials) -> Iterator[dict]:
    def ours() -> tuple:
        return BERNOULLI.belief(alpha=1, beta=32.5).update(seen).marginal().interval()

    def peer() -> tuple:
        return binomial_beta(n=seen.n, x=seen.successes, prior=Beta(1, 32.5)).dist.interval(0.95)

    case, answers = f"Beta intervals, {size}", []
    yield timed(case, "posterity", lambda: answers.append(ours()))
    yield timed(case, "conjugate-models (SciPy)", lambda: answers.append(peer()))
    differ = ~np.isclose(answers[0], answers[-1], rtol=1e-6, atol=0).all(axis=0)
    assert differ.mean() < 0.01, "the peer's intervals are not ours"
    yield row(f"{case}: intervals that differ from ours", "conjugate-models (SciPy)", int(differ.sum()), "keys")
    gamma = POISSON.belief(shape=1 + seen.successes, rate=33.5 + seen.n)
    yield timed(f"Gamma intervals, {size}", "posterity", lambda: gamma.marginal().interval())


def fits(size: str, n: np.ndarray, rng: np.random.Generator) -> Iterator[dict]:
    seen, case, answers = clicks(n, rng), f"empirical Beta prior, {size}", []
    yield timed(case, "posterity", lambda: answers.append(list(BERNOULLI.fit(seen).prior.settings().values())))
    yield timed(case, "SciPy (L-BFGS-B)", lambda: answers.append(scipy_fit(seen)))
    assert np.allclose(answers[0], answers[-1], rtol=0.01), "the peer's prior is not ours"
    arrivals = Arrivals(n, rng.poisson(n * rng.gamma(2, 1 / 60, len(n))), n)
    variance = 20 / rng.gamma(5, size=len(n))
    moments = Moments(n, rng.normal(50, np.sqrt(variance * (1 / 8 + 1 / n))), variance * rng.chisquare(n - 1))
    for name, family, summary in (("Gamma", POISSON, arrivals), ("Normal-Inverse-Gamma", NORMAL, moments)):
        assert family.fit(summary).usable
        yield timed(f"empirical {name} prior, {size}", "posterity", partial(family.fit, summary))


def scipy_fit(seen: Trials) -> np.ndarray:
    def cost(logs: np.ndarray) -> float:
        alpha, beta = np.exp(logs)
        return np.mean(special.betaln(alpha, beta) - special.betaln(alpha + seen.successes, beta + seen.failures))

    start = np.log([1, seen.failures.sum() / seen.successes.sum()])
    return np.exp(optimize.minimize(cost, start, method="L-BFGS-B", jac="2-point", options={"ftol": 1e-12}).x)


def timed(case: str, subject: str, work: Callable[[], object]) -> dict:
    return row(case, subject, median_seconds(work), "s")
