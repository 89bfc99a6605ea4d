"""A family from an entry point, against the closed form that it happens to have."""

import io

import numpy as np
import polars as pl
import pytest
from scipy import stats

import posterity
from posterity.cli.main import main
from posterity.config import Metric
from posterity.errors import ConfigError
from posterity.families import family_of
from posterity.families.custom import ExponentialFamily
from posterity.families.distributions.beta import Beta

PRIOR = {"chi": -1, "nu": 1}


def test_the_example_replays_and_reports(pareto, tmp_path, capsys):
    config, ledger = ["-c", str(pareto / "posterity.toml")], str(tmp_path / "shop.parquet")
    main(["replay", *config, f"orders={pareto / 'orders.csv'}", "--out", ledger])
    capsys.readouterr()
    main(["report", "tail", *config, "--ledger", ledger, "--format", "csv"])
    north = pl.read_csv(io.StringIO(capsys.readouterr().out)).filter(region="north")
    exact = stats.gamma(6, scale=1 / (1 + np.log([1.25, 1.09, 1.5, 1.12]).sum()))
    assert north.select("n", "mean", "low", "high").row(0) == pytest.approx((4, exact.mean(), *exact.interval(0.95)))


def test_its_posteriors_in_python(pareto):
    assert posterity.posterior("pareto", PRIOR, values=[np.e]).parameters == pytest.approx({"chi": -2, "nu": 2})
    north = posterity.posteriors(posterity.fold(pareto / "posterity.toml", pareto / "orders.csv"), "tail")["north"]
    assert north.update(values=[10 * np.e]).parameters == pytest.approx({"chi": north.parameters["chi"] - 1, "nu": 6})


def test_the_predictive_has_its_moments(pareto):
    family = family_of(Metric(family="pareto", value="x", prior=PRIOR))
    total, exact = family.belief(chi=-3, nu=9).predictive(5), stats.betaprime(5, 10, scale=3)
    assert np.ravel([-total.mean(), total.sd()]) == pytest.approx([exact.mean(), exact.std()], rel=1e-6)
    assert family.belief(chi=[-1, 1, 0], nu=1).proper().tolist() == [True, False, False]


def test_a_parameter_on_the_whole_line():
    class LogOdds(ExponentialFamily):
        def statistic(self, x):
            return x

        def log_normalizer(self, eta):
            return np.logaddexp(0, eta)

    successes, failures = np.array([1, 30, 3e6]), np.array([2, 970, 1e9])
    family = LogOdds(Metric(family="log_odds", value="x", prior={"chi": 1, "nu": 2}))
    found = family.belief(chi=successes, nu=successes + failures).marginal().interval()
    assert np.ravel(found) == pytest.approx(np.ravel(Beta(successes, failures).unbounded().interval()), rel=1e-8)


@pytest.mark.parametrize(
    ("settings", "reason"), [({}, "no default prior"), ({"prior": PRIOR, "options": {"least": 1}}, 'no option "least"')]
)
def test_refusals(pareto, settings, reason):
    with pytest.raises(ConfigError, match=reason):
        family_of(Metric(family="pareto", value="x", **settings))
