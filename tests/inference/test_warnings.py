import numpy as np
import pytest

from posterity.inference.reports import report
from tests.inference.logs import DAY, counted, observed


def warnings(ledger):
    return " ".join(report(ledger, "m").warnings)


def test_a_prior_that_outvotes_the_data():
    assert "outvotes" in warnings(counted([("a", 0, 5, 100)], prior={"alpha": 30, "beta": 70}))


def test_a_long_tail_of_small_keys_is_no_cause():
    assert not warnings(counted([("big", 0, 50, 1000), *((f"{ad}", 0, 0, 2) for ad in range(50))]))


@pytest.mark.parametrize("repeats", [1, 5])
@pytest.mark.parametrize(
    "metric",
    [
        {"family": "bernoulli"},
        {"family": "poisson"},
        {"family": "normal"},
        {"family": "categorical", "categories": [0, 1]},
    ],
    ids=lambda metric: metric["family"],
)
def test_users_who_repeat_themselves_are_not_independent(metric, repeats):
    rng = np.random.default_rng(0)
    users = {"k": rng.integers(0, 3, 6000), "time": rng.integers(0, 20 * DAY, 6000), "x": rng.binomial(1, 0.2, 6000)}
    rows = {name: np.repeat(values, repeats) for name, values in users.items()} | {"j": np.zeros(6000 * repeats)}
    assert ("not independent" in warnings(observed(rows, metric | {"by": ["k", "j"], "value": "x"}))) == (repeats > 1)


def test_skipped_observations_and_a_half_life_finer_than_a_bucket():
    text = warnings(counted([("a", 0, 5, 3), ("a", 0, 5, 100)], half_life="1h"))
    assert "1 more successes than trials" in text and "shorter than a bucket" in text
