import numpy as np
import polars as pl
import pytest
from pytest import approx

import posterity
from posterity.inference.basis import basis_of
from posterity.inference.beliefs import beliefs
from posterity.inference.reports import report
from tests.inference.logs import DAY, FLAT, HOUR, START, awaited, observed, only, settings, traffic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
IN_WINDOW = 1 - np.exp(-7 / 2)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def two_days(rng):
    return lambda size: rng.exponential(2 * DAY, size)


def young_keys(rng, rate, size=600):
    spans = [(0, 12 * DAY)] * 30 + [((12 - age) * DAY, 12 * DAY) for age in rng.uniform(0.05, 2, 400)]
    rates = rate * rng.uniform(0.5, 1.5, len(spans))
    return traffic(rng, spans, size, rates, two_days(rng)), rates * IN_WINDOW


def coverage(ledger, truths):
    young = posterity.report(ledger, "m").sort(pl.col("ad").cast(int)).with_columns(truth=truths).slice(30)
    return young.select(pl.col("truth").is_between("low", "high").mean()).item()


def test_one_day_of_traffic_is_not_a_confident_low_rate(rng):
    result = report(awaited(*traffic(rng, [(0, DAY)], 200_000, 0.05, two_days(rng)), prior=FLAT), "m")
    row = only(result.frame)
    assert row["alpha"] / (row["alpha"] + row["beta"]) == approx(0.0106, abs=5e-4)
    assert 0.015 < row["low"] < 0.05 * IN_WINDOW < row["high"] < 0.17
    assert row["pending"] == 200_000
    assert "approximation" in " ".join(result.notes)


def delay_shapes(rng):
    def mixed(head, fast, slow):
        return lambda size: np.where(rng.random(size) < head, rng.exponential(fast, size), slow(size))

    def lognormal(median, sigma):
        return lambda size: rng.lognormal(np.log(median), sigma, size)

    return {
        "clicks": lambda size: rng.exponential(20, size),
        "exponential": two_days(rng),
        "lognormal": lognormal(DAY, 1),
        "silent at first": lognormal(2 * DAY, 0.5),
        "fast head": mixed(0.4, 600, two_days(rng)),
        "fast head, late tail": mixed(0.7, 60, lognormal(2 * DAY, 1)),
    }


@pytest.mark.parametrize("age", [0.01, 0.04, 1 / 7, 0.5, 1])
def test_intervals_hold_before_any_trial_is_a_window_old(rng, age):
    covered = []
    for delay in [*delay_shapes(rng).values()] * 2:
        row = only(posterity.report(awaited(*traffic(rng, [(0, age * 7 * DAY)], 30_000, 0.05, delay)), "m"))
        covered.append(row["low"] < 0.05 * np.mean(delay(50_000) <= 7 * DAY) < row["high"])
    assert np.mean(covered) >= 0.9


def test_doubt_follows_the_unseen_part_of_the_window_even_after_a_fast_head(rng):
    clicks = delay_shapes(rng)["clicks"]
    ledgers = [awaited(*traffic(rng, [(0, days * DAY)], 30_000, 0.1, clicks)) for days in (0.07, 1, 5, 8)]
    hours, day, most, whole = (basis_of(ledger, "m").shared_doubt for ledger in ledgers)
    assert hours > 0.7 > day > 0.25 and 0.08 > most > 0.02 and whole < 0.005
    assert [only(posterity.report(ledger, "m"))["mean"] for ledger in ledgers] == approx([0.1] * 4, rel=0.06)


def test_a_stray_old_trial_does_not_end_the_doubt(rng):
    ads, times, delays = traffic(rng, [(8 * DAY, 8 * DAY + HOUR)], 20_000, 0.05, delay_shapes(rng)["clicks"])
    assert basis_of(awaited(np.r_[ads, 0], np.r_[times, 0], np.r_[delays, 5]), "m").shared_doubt > 0.7


@pytest.mark.parametrize("rate", [0.05, 0.15, 0.2, 0.5])
def test_the_unseen_window_cancels_in_comparisons_at_any_rate(rng, rate):
    rates = rate * np.array([1, 1.02, 1.3])
    ledger = awaited(*traffic(rng, [(0, 2 * HOUR)] * 3, 30_000, rates, delay_shapes(rng)["clicks"]))
    found = beliefs(ledger.config, "m", ledger.tables["m"], basis_of(ledger, "m"), comparing=True)
    low, high = found.posterior.marginal().interval()
    assert low[1] < high[0] < low[2]


def test_a_configured_delay_leaves_only_the_counts_uncertainty(rng):
    row = only(posterity.report(awaited(*traffic(rng, [(0, DAY)], 200_000, 0.05, two_days(rng)), delay="2d"), "m"))
    assert 0.044 < row["low"] < 0.05 * IN_WINDOW < row["high"] < 0.053


@pytest.mark.parametrize("rate", [0.05, 0.6])
def test_young_keys_are_covered(rng, rate):
    events, truths = young_keys(rng, rate)
    assert 0.9 <= coverage(awaited(*events), truths) <= 0.99


def test_young_keys_are_covered_for_counts_and_revenue(rng):
    events, truths = young_keys(rng, 0.3)
    assert coverage(awaited(*events, family="poisson"), truths) >= 0.9
    amounts = rng.gamma(4, 5, len(events[0])).round(2)
    revenue = awaited(*events, amounts=amounts, family="normal", value="amount", per="impression")
    assert coverage(revenue, truths * 20) >= 0.85


def test_the_curve_is_learned_without_truncation_bias(rng):
    """Traffic grows, and converts better, so most outcomes so far have short delays."""
    spans = [(0, 9 * DAY), (6 * DAY, 9 * DAY), (8 * DAY, 9 * DAY)]
    curve = basis_of(awaited(*traffic(rng, spans, 60_000, [0.2, 0.3, 0.5], two_days(rng))), "m").delay
    days = np.array([0.25, 1, 2, 4])
    assert np.interp(days * DAY, curve.ages_s, curve.shares) == approx(-np.expm1(-days / 2) / IN_WINDOW, rel=0.07)


def test_quick_outcomes_need_next_to_no_correction(rng):
    events = traffic(rng, [(0, HOUR * 0.9)], 50_000, 0.05, lambda size: rng.exponential(20, size))
    row = only(posterity.report(awaited(*events, window="1h"), "m"))
    assert 0.045 < row["low"] < 0.05 < row["high"] < 0.054


def test_doubt_that_keys_share_is_left_out_of_comparisons(rng):
    ledger = awaited(*traffic(rng, [(0, DAY)] * 2, 100_000, [0.04, 0.06], two_days(rng)))
    asked = (ledger.config, "m", ledger.tables["m"], basis_of(ledger, "m"))
    (_, worse_high), (better_low, _) = np.transpose(beliefs(*asked, comparing=True).posterior.marginal().interval())
    low, high = beliefs(*asked).posterior.marginal().interval()
    assert worse_high < better_low and high[0] > low[1]


def test_pending_counts_follow_uneven_traffic(rng):
    times = np.r_[rng.uniform(0, HOUR, 1000), rng.uniform(11 * HOUR, 11.5 * HOUR, 100)]
    ledger = awaited(["a"] * 1100, times, np.full(1100, np.nan), window="1h")
    assert only(posterity.report(ledger, "m"))["pending"] == 100


def test_settled_keeps_to_cells_whose_windows_have_closed():
    times = [0, 60, DAY, DAY + 60, DAY + 5 * HOUR, DAY + 5 * HOUR + 60]
    ledger = awaited(["a", "a", "b", "b", "a", "a"], times, [5, *[np.nan] * 5], window="1h", prior=FLAT)
    assert posterity.report(ledger, "m").select("n", "pending").rows() == [(4, 2), (2, 0)]
    assert posterity.report(ledger, "m", settled=True).select("n", "pending", "mean").rows() == [
        (2, 0, 0.5),
        (2, 0, 0.25),
    ]
    assert posterity.report(ledger, "m", until="2025-01-03")["pending"].sum() == 0


def test_until_hides_no_outcome():
    ledger = awaited(["a", "a", "b"], [0, 60, 9 * DAY], [3 * DAY, np.nan, np.nan], prior=FLAT)
    row = only(posterity.report(ledger, "m", until="2025-01-02"))
    assert (row["alpha"], row["pending"], row["mean"]) == (2, 0, 0.5)


def test_a_trial_that_has_succeeded_needs_no_correction():
    row = only(posterity.report(awaited(["a"], [0], [5], now=5, prior=FLAT), "m"))
    assert (row["alpha"], row["beta"], row["mean"]) == (2, 1, approx(2 / 3))


def test_before_any_outcome_little_is_claimed(rng):
    row = only(posterity.report(awaited(*traffic(rng, [(0, 600)], 1000, 0, two_days(rng)), prior=FLAT), "m"))
    assert row["high"] > 0.05


def test_without_times_nothing_is_pending():
    config = settings({"family": "bernoulli", "outcome": "sale", "window": "1d", "prior": FLAT})
    del config["impressions"]["time"], config["outcomes"]["sale"]["time"]
    ledger = posterity.fold(
        config, {"impressions": pl.DataFrame({"id": [1, 2]}), "outcomes": pl.DataFrame({"id": [1]})}
    )
    assert posterity.report(ledger, "m").select("pending", "mean").row(0) == (0, 0.5)
    assert only(posterity.report(observed({"x": [1]}, {"family": "bernoulli", "value": "x"}), "m"))["pending"] == 0


def test_a_given_metrics_window_opens_at_the_click(rng):
    config = settings({"family": "bernoulli", "given": "ctr", "outcome": "sale", "window": "7d"})
    config["outcomes"]["click"] = {"topic": "clicks", "impression": "id", "time": "time"}
    config["metrics"]["ctr"] = {"family": "bernoulli", "outcome": "click", "window": "3d"}
    impressions = pl.DataFrame({"time": START + rng.integers(0, 12 * DAY, 60_000)}).with_row_index("id")
    clicks = impressions.with_columns(pl.col("time") + 2 * DAY)
    sales = clicks.head(12_000).with_columns(pl.col("time") + two_days(rng)(12_000).astype(int))
    clicks, sales = (events.filter(pl.col("time") < START + 12 * DAY) for events in (clicks, sales))
    row = only(
        posterity.report(posterity.fold(config, {"impressions": impressions, "clicks": clicks, "outcomes": sales}), "m")
    )
    assert row["pending"] == approx((clicks["time"] > START + 5 * DAY).sum(), rel=0.01)
    assert row["mean"] == approx(0.2 * IN_WINDOW, rel=0.04)
