import numpy as np
import pytest

from posterity.inference.basis import basis_of
from tests.inference.logs import DAY, HOUR, START, observed

STEADY = list(range(0, 2 * DAY + 201, 20))
YEAR = 365 * DAY


def now_of(times, **top):
    ledger = observed({"time": times, "x": [1] * len(times)}, {"family": "bernoulli", "value": "x"}, **top)
    return basis_of(ledger, "m").now_us // 10**6 - START


@pytest.mark.parametrize(
    "times",
    [
        [17],
        [5, 250],
        STEADY,
        [0] * 100 + [100 * DAY],
        [day * DAY for day in (0, 1, 2, 9, 10, 30)],
        [day * DAY for day in range(60)] + [64 * DAY],
        STEADY + [30 * DAY + second for second in range(100)],
        [-55 * YEAR, 0, 60],
    ],
    ids=["one", "two", "steady", "tiny", "sparse", "daily", "after an outage", "from the epoch"],
)
def test_now_is_the_newest_event(times):
    assert now_of(times) == max(times)


@pytest.mark.parametrize("honest", [[0], [0, 60, DAY], [-55 * YEAR, 0, 60], STEADY], ids=len)
@pytest.mark.parametrize("ahead", [YEAR, 74 * YEAR])
def test_one_time_from_the_future_does_not_move_it(honest, ahead):
    assert now_of([*honest, ahead]) == max(honest)


@pytest.mark.parametrize(
    "strays", [[2 * DAY + 5 * HOUR], [9 * DAY, 74 * YEAR], [74 * YEAR + s for s in range(500)]], ids=len
)
def test_steady_traffic_shows_up_nearer_and_more_strays(strays):
    assert now_of(STEADY + strays) == max(STEADY)


def test_a_yearly_series_has_no_strays():
    assert now_of([0, YEAR, 3 * YEAR], bucket="1y") == 3 * YEAR


def test_random_traffic_is_timed_to_seconds():
    times = np.random.default_rng(1).integers(0, HOUR + 100, 50_000).tolist()
    assert now_of(times) == pytest.approx(max(times), abs=3)
