"""Impossible settings, priors and values are refused with the reason."""

import subprocess
import sys

import pytest

from posterity.config import Metric
from posterity.errors import ConfigError
from posterity.families import family_of
from tests.families.conformance import replayed

PAIR = {"value": ["x", "y"]}


@pytest.mark.parametrize(
    ("family", "settings", "reason"),
    [
        ("bernouli", {}, 'did you mean "bernoulli"'),
        ("bernoulli", {"value": None}, "needs a field"),
        ("bernoulli", {"sigma": 1}, "no use for sigma"),
        ("bernoulli", {"by": ["alpha"]}, 'column "alpha"'),
        ("bernoulli", {"prior": {"alpha": 0, "beta": 1}}, "alpha must be above 0"),
        ("bernoulli", {"prior": {"alpha": float("nan"), "beta": 1}}, "finite number"),
        ("bernoulli", {"prior": {"alpha": 10**400, "beta": 1}}, "in size"),
        ("bernoulli", {"prior": {"alpha": "1", "beta": 1}}, "finite number"),
        ("bernoulli", {"prior": {"alpha": 1}}, 'lacks "beta"'),
        ("bernoulli", {"prior": {"shape": 1, "rate": 1}}, "takes alpha and beta"),
        ("bernoulli", {"prior": {"mean": 30, "strength": 10}}, "below 1"),
        ("bernoulli", {"prior": [{"alpha": 1, "beta": 1}]}, 'lacks "weight"'),
        ("binomial", {}, "needs trials"),
        ("binomial", {"trials": 0}, "positive number"),
        ("categorical", {}, "needs from 2"),
        ("categorical", {"categories": [1, "1"]}, "twice"),
        ("categorical", {"categories": [1, 2], "prior": {"alpha": [1, 1, 1]}}, "list of 2"),
        ("poisson", {"exposure": 1e-12}, "positive number"),
        ("poisson", {"prior": [{"weight": 1, "shape": 0, "rate": 0}]}, "above 0"),
        ("normal", {"sigma": 0}, "above 0"),
        ("normal", PAIR, "not a list"),
        ("normal", {"prior": {"mu": 0, "precision": 1}}, "unless sigma is set"),
        ("lognormal", {"outcome": "sale", "window": "1d", "per": "impression"}, "no logarithm"),
        ("multivariate_normal", {}, "needs a list"),
        ("multivariate_normal", PAIR | {"mean": [0]}, "each of the 2"),
        ("multivariate_normal", PAIR | {"prior": "empirical"}, "no empirical prior"),
        ("multivariate_normal", PAIR | {"mean": [0, 0], "prior": {"df": 3, "scale": [[1, 2], [2, 1]]}}, "definite"),
    ],
)
def test_settings(family, settings, reason):
    with pytest.raises(ConfigError, match=reason):
        family_of(Metric(family=family, **{"value": "x"} | settings))


@pytest.mark.parametrize(
    ("settings", "x", "y", "reason"),
    [
        ({"family": "binomial", "trials": "y"}, 5, 3, "more successes than trials"),
        ({"family": "poisson", "exposure": "y"}, 5, 0, "events without exposure"),
        ({"family": "poisson", "exposure": "y"}, 0, -1, "negative exposure"),
        ({"family": "exponential"}, -1, 0, "negative value"),
        ({"family": "lognormal"}, 0, 0, "not positive"),
    ],
)
def test_values(settings, x, y, reason):
    ledger = replayed({"value": "x"} | settings, {"x": [x, 1], "y": [y, 1]})
    assert (ledger.tables["m"]["n"].item(), ledger.tallies[f"skipped:m:{reason}"]) == (1, 1)


def test_checking_a_metric_imports_no_scipy():
    code = """if True:
        import sys
        from posterity.config import Metric
        from posterity.families import BUILT_IN, family_of
        for name in BUILT_IN:
            __import__(f"posterity.families.{name}")
        family_of(Metric(family="bernoulli", value="x", prior=[{"weight": 1, "alpha": 1, "beta": 2}]))
        print("scipy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
