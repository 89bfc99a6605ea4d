"""Numbers from textbooks, and inputs that other libraries get wrong."""

import json
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from posterity.config import Metric
from posterity.families import family_of
from posterity.families.distributions.beta import Beta
from posterity.families.logarithm import portable_log
from posterity.families.summary import Trials
from tests.families.conformance import observed, replayed

BINOMIAL = family_of(Metric(family="binomial", value="x", trials="k"))
NORMAL = {"family": "normal", "value": "x"}


def trials(successes, n):
    return Trials(n, successes, np.subtract(n, successes))


def posterior_of(metric, columns, prior=None):
    family, seen = observed(metric, columns)
    return (family.parse_prior(prior) if prior else family.default_prior(seen)).update(seen)


def test_three_batches_in_turn():
    belief = BINOMIAL.parse_prior({"mean": 0.3, "strength": 10})
    steps = [(4, 10, 7, 13, 0.163, 0.566), (11, 30, 18, 32, 0.234, 0.496), (37, 100, 55, 95, 0.292, 0.445)]
    for successes, n, *expected in steps:
        belief = belief.update(trials(successes, n))
        assert np.ravel([belief.alpha, belief.beta, *belief.marginal().interval()]).round(3).tolist() == expected
    assert belief.marginal().sf(0.4).round(3) == 0.197


def test_where_scipy_goes_wrong():
    assert np.ravel(Beta(1000, 9090).interval()) == pytest.approx([0.09335373, 0.10501284], abs=1e-8)
    assert np.ravel(Beta(1000, 1e9).interval()) == pytest.approx([9.389721e-7, 1.062920e-6], abs=1e-12)
    assert Beta(1e11, 1e13).quantile(0.995) == pytest.approx(0.009901070347, abs=1e-12)
    assert np.exp(Beta(301, 9701).log_pdf(0.03)).round(2) == 233.82


def test_a_bayes_factor_from_a_trillion_trials():
    flat, informed = BINOMIAL.belief(alpha=[1, 30], beta=[1, 970]).relative_evidence(trials(3e10, 1e12))
    assert flat - informed == pytest.approx(-4.3006674, abs=1e-7)


def test_large_values_do_not_cancel():
    prior = {"mu": 1e9 + 2, "kappa": 1, "shape": 1, "scale": 1}
    assert posterior_of(NORMAL, {"x": [1e9 + 1, 1e9 + 2, 1e9 + 3]}, prior).scale == 2
    equal = posterior_of(NORMAL, {"x": [1e9] * 3})
    assert (equal.mu, equal.scale) == (1e9, 0)
    assert np.isnan(equal.marginal().interval()).all()


def test_equal_values_have_no_spread_under_any_weights():
    _, seen = observed(NORMAL | {"by": ["key"]}, {"key": [0, 1, 1, 1, 2, 2], "x": [19.99] * 6})
    total = seen.weighted([0.3, 0.7, 0.011]).total()
    assert (total.mean, total.scatter) == (19.99, 0)


@pytest.mark.parametrize(("centre", "spread"), [(10**24 - 10, 5), (0, 10**24 - 1), (-(10**12), 3), (0, 2)])
@pytest.mark.parametrize("repeats", [1, 10**12])
def test_the_scatter_is_exact_to_the_limits(centre, spread, repeats):
    family = family_of(Metric(family="multivariate_normal", value=["x", "y"], decimals=0))
    x, y = [centre + spread, centre - spread // 3, centre, centre], [-centre, -centre + 1, -centre - spread, -centre]
    rows = pl.DataFrame({"x": x, "y": y}, schema=dict.fromkeys("xy", pl.Int128))
    sums = rows.with_columns(**family.statistics(pl.col("x"), pl.col("y"))).cast(pl.Int128).sum() * repeats
    exact = [[sum(map(int.__mul__, u, v)) - Fraction(sum(u) * sum(v), 4) for v in (x, y)] for u in (x, y)]
    assert family.summarize(sums).scatter[0] == pytest.approx(np.array(exact, dtype=float) * repeats, rel=1e-14)


def test_a_million_prices_have_one_sum_in_twenty_orders():
    family, rng = family_of(Metric(**NORMAL)), np.random.default_rng(0)
    prices = rng.integers(1, 10**5, 10**6) * 10**7
    total = family.statistics(pl.col("x").cast(pl.Int128))["total"].sum()
    sums = {pl.DataFrame({"x": rng.permutation(prices)}).select(total).item() for _ in range(20)}
    assert sums == {sum(prices.tolist())}


@pytest.mark.parametrize(("value", "reason"), [(1e-39, "rounds to zero"), (1e38, "too large")])
def test_a_value_that_cannot_be_held_is_refused(value, reason):
    ledger = replayed(NORMAL, {"x": [value]})
    assert (ledger.tables["m"].height, ledger.tallies[f"skipped:m:{reason}"]) == (0, 1)


def test_the_logarithm_is_accurate_and_its_bits_are_fixed():
    x = np.concatenate([10 ** np.random.default_rng(0).uniform(-18, 24, 2000), 1 + np.arange(-5, 6) * 1e-9])
    assert portable_log(x) == pytest.approx(np.log(x), rel=1e-15, abs=0)
    cells = replayed({"family": "lognormal", "value": "x", "decimals": 18}, {"x": ["10"]}).tables["m"]
    assert cells["log_total"].item() == 2302585092994045440


def test_draws_from_a_dirichlet_of_tiny_shapes():
    family = family_of(Metric(family="categorical", value=list("abcd")))
    shares = family.belief(alpha=np.full((2000, 4), 1e-4)).draw(np.random.default_rng(0))["shares"]
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares.mean(axis=0) == pytest.approx([0.25] * 4, abs=0.04)


@pytest.mark.parametrize(
    ("successes", "n", "alpha", "beta"),
    [(40, 10_000, 1, 249), (401, 100_000, 1, 249), (5, 10, 1, 1), (0, 0, 1, 1), (996, 1000, 249, 1), (0, 998, 1, 999)],
)
def test_the_pooled_prior(successes, n, alpha, beta):
    assert BINOMIAL.default_prior(trials(successes, n)).settings() == {"alpha": alpha, "beta": beta}


def test_births_and_a_poll():
    girls = BINOMIAL.belief(alpha=1, beta=1).update(trials(437, 980)).marginal()
    assert girls.quantile([[0.025], [0.5], [0.975]]).round(3).ravel().tolist() == [0.415, 0.446, 0.477]
    poll = posterior_of({"family": "categorical", "value": list("abc")}, {"a": [727], "b": [583], "c": [137]})
    assert poll.settings() == {"alpha": [728, 584, 138]}
    assert Beta(*poll.alpha[0, :2]).sf(0.5).round(5) == 0.99997


def test_newcombs_speed_of_light(data):
    mean = posterior_of(NORMAL, {"x": np.loadtxt(data / "textbook/light.txt")}).marginal()
    assert np.ravel([mean.mean(), *mean.interval()]).round(4).tolist() == [26.2121, 23.5706, 28.8537]


def test_midge_wings(data):
    wings = pl.read_csv(data / "textbook/midge.csv").filter(Species="Af")["Wing.Length"]
    mean = posterior_of(NORMAL, {"x": wings}, {"mu": 1.9, "kappa": 1, "shape": 0.5, "scale": 0.005}).marginal()
    assert np.ravel([mean.mean(), *mean.interval()]).round(5).tolist() == [1.814, 1.72678, 1.90122]


def test_reading_scores(data):
    scores = pl.read_csv(data / "textbook/reading.csv")
    columns = posterior_of({"family": "multivariate_normal", "value": scores.columns}, scores).columns()
    assert columns["mu"].round(2).tolist() == [47.18, 53.86]
    assert (columns["scale"] / columns["df"]).round(2).tolist() == [182.16, 243.65]


def test_rat_tumors(data):
    rats = pl.read_csv(data / "textbook/rat-tumors.csv", comment_prefix="#")
    prior = BINOMIAL.fit(trials(rats["y"].to_numpy(), rats["K"].to_numpy())).prior
    assert prior.settings() == pytest.approx({"alpha": 2.3416, "beta": 14.1148}, abs=1e-4)


def test_pumps(data):
    pumps = json.loads((data / "textbook/pump.data.json").read_text())
    metric = {"family": "poisson", "by": ["key"], "value": "x", "exposure": "t"}
    family, seen = observed(metric, {"key": range(10), "x": pumps["x"], "t": pl.Series(pumps["t"], dtype=pl.Float64)})
    assert family.fit(seen).prior.settings() == pytest.approx({"shape": 0.823, "rate": 1.262}, abs=1e-3)


def test_shrinking_predicts_the_rest_of_the_season(data):
    batters = pl.read_csv(data / "textbook/efron-morris.csv")
    seen, rest = trials(batters["r"].to_numpy(), 45), batters["p"].to_numpy()
    prior = BINOMIAL.fit(seen).prior
    assert prior.marginal().mean() == pytest.approx(0.265, abs=0.001)
    shrunk = prior.update(seen).marginal().mean()
    assert np.sum((shrunk - rest) ** 2) < np.sum((batters["y"].to_numpy() - rest) ** 2) / 3


def test_a_bandits_log_has_no_empirical_prior(data):
    items = pl.read_csv(data / "open-bandit/thompson.csv.gz").group_by("item_id").agg(pl.col("click").sum(), pl.len())
    fit = BINOMIAL.fit(trials(items["click"].to_numpy(), items["len"].to_numpy()))
    assert fit.degenerate
    assert fit.prior.settings() == pytest.approx({"alpha": 1, "beta": 10_000 / 42 - 1})
