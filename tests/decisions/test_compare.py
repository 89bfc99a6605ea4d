import json

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import integrate, optimize, stats

from posterity.errors import ConfigError
from posterity.families.distributions.beta import Beta
from posterity.families.distributions.gamma import Gamma
from posterity.families.distributions.normal import Normal, StudentT
from posterity.inference.decisions import CompareRequest, compare
from posterity.inference.decisions.contest import contest
from posterity.inference.decisions.lift import lift_quantiles
from posterity.store.files import write_ledger

FLAT = {"alpha": 1, "beta": 1}


def by_key(ledger, **request):
    frame = compare(ledger, "m", CompareRequest(**request)).frame
    return frame.sort(frame.select(pl.col(pl.String)).columns)


def expect(law, function):
    """By tanh-sinh quadrature over the probability, in pieces that keep a kink or a steep rise local."""
    edges = np.linspace(0, 1, 101)
    return integrate.tanhsinh(
        lambda p: function(law.ppf(p)), edges[:-1], edges[1:], atol=1e-11, maxlevel=5
    ).integral.sum()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "scores",
    [
        Beta([1, 31, 0.5], [1, 70, 0.5]),
        Gamma([0.3, 40, 900], [0.1, 10, 230]),
        Normal([0, 0.5, -1], [1, 0.2, 5]),
        StudentT([3, 5, 40], [0, 1, 2], [1, 2, 0.3]),
    ],
    ids=lambda scores: type(scores).__name__,
)
def test_a_contest_agrees_with_plain_integration(scores, sign):
    laws = [scores[row].to_scipy() for row in range(3)]

    def beats(own, x):
        return np.prod([law.cdf(x) if sign > 0 else law.sf(x) for law in laws if law is not own], axis=0)

    found = contest(scores, sign=sign)
    assert found.p_best == approx([expect(law, lambda x, law=law: beats(law, x)) for law in laws], abs=1e-7)
    best = sum(expect(law, lambda x, law=law: x * beats(law, x)) for law in laws)
    assert found.expected_loss == approx([sign * (best - law.mean()) for law in laws], abs=1e-6)


@pytest.mark.parametrize(
    "scores", [Beta([40, 30], [960, 970]), Beta([1, 1], [1, 1]), Gamma([900, 3], [300, 2]), Normal([1, -2], [0.3, 0.4])]
)
def test_lift_agrees_with_plain_integration(scores):
    x, y = scores[0].to_scipy(), scores[1].to_scipy()
    for p, found in zip([0.025, 0.5, 0.975], lift_quantiles(scores[0], scores[1], [0.025, 0.5, 0.975]), strict=True):
        assert expect(y, lambda value, lift=found[0]: x.cdf(value + lift * abs(value))) == approx(p, abs=1e-6)


def test_a_clear_winner(arms):
    assert by_key(arms((0, 1000), (30, 1000), prior=FLAT))["p_best"][1] > 0.999999999


def test_a_hopeless_arm_changes_nothing(arms):
    found = by_key(arms((0, 10_000), (300, 10_000), (310, 10_000), prior=FLAT))
    assert found["p_best"].round(2).to_list() == [0, 0.34, 0.66]


def test_tiny_shapes(arms):
    found = by_key(arms((0, 100), (0, 100), (0, 100), prior={"alpha": 1e-4, "beta": 1}))
    assert found["p_best"].to_list() == approx([1 / 3] * 3)
    assert contest(Beta([1e-4, 3e-4], [1, 1])).p_best == approx([0.25, 0.75], abs=1e-8)


def test_lower_is_better(arms):
    counts = (100, 10_000), (200, 10_000), (300, 10_000)
    assert by_key(arms(*counts, better="lower"))["p_best"][0] > 0.9999
    assert by_key(arms(*counts), better="lower")["p_best"][0] > 0.9999


def test_a_cold_arm_beside_a_billion_trials(arms):
    found = by_key(arms((3 * 10**7, 10**9), prior={"alpha": 1, "beta": 30}), keys=["a", "cold"])
    rng = np.random.default_rng(1)
    assert found["p_best"].sum() == approx(1)
    assert found["p_best"][1] == approx(0.97**30, abs=1e-6)
    assert found["p_best"][1] == approx((rng.beta(1, 30, 10**5) > rng.beta(3e7, 9.7e8, 10**5)).mean(), abs=0.006)


def test_the_bayes_factor_comes_with_its_prior(arms):
    row = by_key(arms((30, 100), (45, 100), prior=FLAT), baseline="a").row(1, named=True)
    same = stats.betabinom(100, 31, 71).pmf(45)
    assert row["bayes_factor"] == approx(1 / 101 / same)
    assert "alpha=1, beta=1" in row["prior"]


def test_groups_are_separate_contests(ledger_of):
    columns = {"test": list("xxyy"), "ad": list("abab"), "clicks": [10, 50, 9, 1], "views": [100] * 4}
    found = by_key(ledger_of(columns, by=["test", "ad"]), groups=["test"], baseline="a")
    assert found["p_best"].round(1).to_list() == [0, 1, 1, 0]
    assert found["lift"].sign().to_list() == [None, 1, None, -1]


def test_strata_undo_simpsons_paradox(ledger_of):
    columns = {"time": ["2025-01-01"] * 2 + ["2025-01-02"] * 2, "ad": list("abab")}
    ledger = ledger_of(columns | {"clicks": [9000, 1200, 100, 1080], "views": [90_000, 10_000, 10_000, 90_000]})
    assert by_key(ledger, baseline="a")["lift"][1] < -0.7
    row = by_key(ledger, baseline="a", within=["bucket"]).row(1, named=True)
    assert row["lift"] == approx(0.2, abs=0.003)
    error = (9000 * 1200 / 10_200 + 100 * 1080 / 1180) ** -0.5
    assert np.log((1 + row["lift_high"]) / (1 + row["lift_low"])) / 3.92 == approx(error, rel=0.06)


def test_stratified_means_agree_with_least_squares(ledger_of):
    rng = np.random.default_rng(2)
    shop = rng.integers(0, 4, 2000)
    ad = (rng.random(2000) < 0.1 + shop / 4).astype(int)
    amount = (100 + 10 * shop + ad + rng.normal(size=2000)).round(4)
    ledger = ledger_of({"shop": shop, "ad": ad, "amount": amount}, family="normal", value="amount", by=["ad", "shop"])
    effect = optimize.lsq_linear(np.column_stack([ad, np.eye(4)[shop]]), amount).x[0]
    assert by_key(ledger, within=["shop"])["mean"].diff()[1] == approx(effect)


def test_a_key_that_shares_no_stratum_is_not_compared(ledger_of):
    columns = {"shop": list("xxy"), "ad": list("abc"), "clicks": [10, 20, 90], "views": [100] * 3}
    assert by_key(ledger_of(columns, by=["ad", "shop"]), within=["shop"])["p_best"].is_null().to_list() == [0, 0, 1]


@pytest.mark.parametrize(
    "settings",
    [
        {"family": "normal"},
        {"family": "normal", "sigma": 2.0},
        {"family": "lognormal"},
        {"family": "exponential", "better": "lower"},
        {"family": "poisson"},
        {"family": "poisson", "prior": [{"weight": 1, "shape": 9, "rate": 3}, {"weight": 2, "shape": 1, "rate": 0.1}]},
    ],
)
def test_every_family_with_a_scalar(ledger_of, settings):
    ledger = ledger_of({"ad": list("ab") * 40, "x": [2, 9, 3, 7, 1, 8, 4, 6] * 10}, value="x", **settings)
    row = by_key(ledger, baseline="a").row(1, named=True)
    assert row["p_best"] == approx(row["p_better"]) == approx(1, abs=1e-3)
    assert row["lift_low"] < row["lift"] < row["lift_high"]


def test_lognormal_keys_are_ranked_by_their_mean_and_not_their_median(ledger_of):
    logs = np.random.default_rng(3).normal([1, 0.5], [0.1, 1.5], (500, 2))
    ledger = ledger_of({"ad": list("ab") * 500, "x": np.exp(logs).ravel().round(6)}, family="lognormal", value="x")
    assert by_key(ledger)["p_best"][1] > 0.999


def test_categories_are_separate_contests(ledger_of):
    columns = {"ad": list("ab") * 30, "x": ["up", "down"] * 30}
    ledger = ledger_of(columns, family="categorical", value="x", categories=["up", "down"])
    best = by_key(ledger, limit=1)
    assert best.select("ad", "category").rows() == [("a", "up"), ("b", "down")]


@pytest.mark.parametrize("request_", [{"baseline": "z"}, {"groups": ["z"]}, {"within": ["z"]}, {"keys": [{"z": 1}]}])
def test_a_wrong_request_names_its_field(arms, request_):
    with pytest.raises(ConfigError, match=f"^{next(iter(request_))} "):
        by_key(arms((1, 10), (2, 10)), **request_)


def test_the_commands(arms, posterity, tmp_path):
    ledger = arms((10, 1000), (90, 1000))
    write_ledger(ledger, tmp_path / "ledger.parquet")
    common = "m", "--ledger", "ledger.parquet", "--format", "json"
    rows = json.loads(posterity("compare", *common, "--baseline", "ad=a").stdout)
    assert rows == compare(ledger, "m", CompareRequest(baseline="a")).frame.to_dicts()
    choice = json.loads(posterity("choose", *common, "a", "b", "-k", "2").stdout)
    assert (choice["chosen"], choice["snapshot"]) == (["b", "a"], ledger.digest)
