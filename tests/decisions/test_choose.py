from collections import Counter

import msgspec
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from posterity.errors import ConfigError
from posterity.events.text import canonical_settings
from posterity.inference.basis import basis_of
from posterity.inference.beliefs import beliefs
from posterity.inference.decisions import Chooser, ChooseRequest, compare
from posterity.inference.decisions.threshold import Threshold
from posterity.ledger.spelling import key_text


def shares(ledger, candidates=("a", "b", "c"), metric="m", **request):
    chooser = ledger if isinstance(ledger, Chooser) else Chooser.of(ledger)
    requests = (ChooseRequest(metric, list(candidates), seed=seed, **request) for seed in range(2000))
    picks = Counter(chooser.choose(each).indices[0] for each in requests)
    return [picks[index] / 2000 for index in range(len(candidates))]


def test_each_is_chosen_as_often_as_it_is_best(arms):
    assert shares(arms((0, 10_000), (300, 10_000), (310, 10_000))) == approx([0, 0.34, 0.66], abs=0.035)


def test_among_many_too(ledger_of):
    columns = {"ad": range(1200), "clicks": [52, 48] + [25] * 1198, "views": [1000] * 1200}
    ledger = ledger_of(columns)
    assert shares(ledger, range(1200))[:2] == approx(compare(ledger, "m").frame["p_best"][:2].to_list(), abs=0.035)


def assert_thompson(picks, shapes):
    """Against P(best) summed over a fine grid from SciPy's distributions."""
    alpha, beta = np.array(shapes).T
    grid = np.unique(stats.beta(alpha, beta).ppf(np.linspace(0, 1, 2001)[:, None]))
    below = stats.beta(alpha, beta).cdf(grid[:, None])
    middles = np.maximum((below[1:] + below[:-1]) / 2, 1e-300)
    p_best = (np.diff(below, axis=0) / middles * middles.prod(axis=1, keepdims=True)).sum(axis=0)
    counts = np.bincount(picks, minlength=len(shapes))
    assert stats.chisquare(counts, p_best / p_best.sum() * len(picks)).pvalue > 1e-6


MIXED = [(0.3, 2), (1, 4), (3, 6), (12, 18), (90, 110), (4400, 5600)]


@pytest.mark.parametrize(
    ("shapes", "odds"),
    [(MIXED, odds) for odds in (0.01, 0.82, 1.2, 5)]
    + [([(1e9, 3e11), (1e7, 3e9), (1e5, 3e7)], 1.00003 / 300), ([(1e12, 1), (2e12, 3), (1e12, 0.8)], 2e12)],
)
def test_a_threshold_anywhere_leaves_the_choices_as_they_were(shapes, odds):
    threshold, rng = Threshold(np.array(shapes), odds), np.random.default_rng(0)
    assert_thompson([threshold.highest(rng) for _ in range(20_000)], shapes)


def test_many_candidates_that_keep_coming_back(ledger_of):
    clicks, views = np.array([[52, 48, 4] + [25] * 1197, [1000, 1000, 100] + [1000] * 1197])
    ledger = ledger_of({"ad": range(1200), "clicks": clicks, "views": views}, prior={"alpha": 1, "beta": 1})
    chooser, request = Chooser.of(ledger), ChooseRequest("m", list(range(1200)))
    picks = np.bincount([min(chooser.choose(request).indices[0], 3) for _ in range(10_000)]) / 10_000
    draws = np.random.default_rng(0).beta(1 + clicks, 1 + views - clicks, (10_000, 1200))
    assert picks == approx(np.bincount(np.minimum(draws.argmax(axis=1), 3)) / 10_000, abs=0.035)


def test_a_seeded_choice_does_not_depend_on_earlier_ones(ledger_of):
    chooser = Chooser.of(ledger_of({"ad": range(1200), "clicks": [25] * 1200, "views": [1000] * 1200}))
    request = ChooseRequest("m", list(range(1200)), seed=1)
    assert len({chooser.choose(request).indices[0] for _ in range(10)}) == 1


def test_draws_that_underflow_are_still_fair(arms):
    ledger = arms((0, 100), (0, 100), (0, 100), prior={"alpha": 1e-4, "beta": 1})
    assert shares(ledger) == approx([1 / 3] * 3, abs=0.035)
    assert shares(ledger, weights=[1, 1, 1]) == approx([1 / 3] * 3, abs=0.035)


def test_lower_is_better(arms):
    assert shares(arms((100, 10_000), (200, 10_000), (300, 10_000), better="lower"))[0] > 0.999


def test_an_unseen_key_has_the_prior(arms):
    ledger = arms((3 * 10**7, 10**9), prior={"alpha": 1, "beta": 30})
    assert shares(ledger, ["a", "new"])[1] == approx(0.97**30, abs=0.035)


@pytest.mark.parametrize(("views", "least", "most"), [(1, 0.2, 0.6), (100, 0.03, 0.4), (5000, 0, 0.002)])
def test_an_ad_with_no_sale_yet_fades_as_its_impressions_mount(ledger_of, views, least, most):
    columns = {"ad": ["a"] * 10_000 + ["b"] * views, "x": ([50] + [0] * 99) * 100 + [0] * views}
    ledger = ledger_of(columns, family="normal", value="x")
    assert least <= shares(ledger, ["a", "b"])[1] <= most
    assert least <= compare(ledger, "m").frame.filter(ad="b")["p_best"].item() <= most
    assert 0.3 < shares(ledger, ["a", "new"])[1] < 0.6


def test_a_product_of_metrics_and_weights(ledger_of):
    columns = {"ad": list("abc") * 2, "clicks": [4000, 2000, 1000] * 2, "views": [10**5] * 6}
    others = {"value": {"family": "normal", "by": ["ad"], "value": "x"}}
    ledger = ledger_of(columns | {"x": [1.0, 5.0, -20.0, 1.00001, 5.00001, -20.00001]}, others=others)
    assert shares(ledger, metric=["m", "value"]) == approx([0, 1, 0], abs=0.002)
    assert shares(ledger, metric=["m", "value"], weights=[3, 1, 9]) == approx([1, 0, 0], abs=0.002)


def test_a_metric_with_no_data_leaves_the_choice_to_the_others(ledger_of):
    others = {"value": {"family": "normal", "by": ["ad"], "value": "x"}}
    ledger = ledger_of({"ad": list("ab"), "clicks": [1, 90], "views": [100] * 2, "x": [5, 5]}, others=others)
    assert shares(ledger, "ab", ["m", "value"]) == [0, 1]
    assert shares(ledger, "ab", "value") == approx([0.5, 0.5], abs=0.035)


def test_the_floor_and_the_propensity(arms):
    chooser = Chooser.of(arms((0, 10_000), (300, 10_000), (310, 10_000)))
    expected = dict(zip("abc", [0.1, 0.1 + 0.7 * 0.34, 0.1 + 0.7 * 0.66], strict=True))
    assert shares(chooser, floor=0.1) == approx(list(expected.values()), abs=0.035)
    for seed in range(12):
        choice = chooser.choose(ChooseRequest("m", seed=seed, floor=0.1, propensity=True, k=1 + seed % 2))
        assert choice.propensities[0] == approx(expected[choice.chosen[0]], abs=0.015)


def test_a_unit_gets_one_choice_in_any_order_of_candidates(arms):
    ledger = arms((5, 100), (5, 100), (5, 100))
    choosers, orders = [Chooser.of(ledger), Chooser.of(ledger)], [list("abc"), [{"ad": ad} for ad in "cba"]]
    picks = [
        [chooser.choose(ChooseRequest("m", order, unit=unit)).indices[0] for unit in range(30)]
        for chooser, order in zip(choosers, orders, strict=True)
    ]
    assert picks[0] == [2 - index for index in picks[1]]
    assert set(picks[0]) == {0, 1, 2}


def test_the_context_fills_the_other_fields(ledger_of):
    columns = {"ad": [1, 2, 1, 2], "slot": list("xxyy"), "clicks": [90, 1, 1, 90], "views": [100] * 4}
    chooser = Chooser.of(ledger_of(columns, by=["ad", "slot"]))
    assert chooser.choose(ChooseRequest("m", [1, 2.0], {"slot": "y"})).chosen == [2.0]
    assert chooser.choose(ChooseRequest("m", context={"slot": "x"}, k=5)).chosen == ["1", "2"]


def test_remembered_candidates_are_not_taken_for_others(ledger_of):
    ads = ["1", "0", "true", "false", str(10**20)]
    chooser = Chooser.of(ledger_of({"ad": ads, "clicks": [90, 1, 1, 90, 50], "views": [100] * 5}))
    lists = [[1, 0], [True, False], [0, 10**20], np.array([0, 1]), np.array([1, 0])]
    assert [chooser.choose(ChooseRequest("m", each)).indices[0] for each in lists] == [0, 1, 1, 1, 0]


def test_an_update_leaves_the_old_chooser_as_it_was(arms):
    before, after = arms((50, 100), (1, 100), prior={"alpha": 1, "beta": 99}), arms((50, 100), (1, 100), (900, 900))
    changed = beliefs(before.config, "m", after.tables["m"].filter(ad="c"), basis_of(before, "m"))
    old = Chooser.of(before)
    new = old.updated("m", changed, "next")
    assert (shares(old), shares(new)) == ([1, 0, 0], [0, 0, 1])
    assert [each.choose(ChooseRequest("m")).snapshot for each in (old, new)] == [before.digest, "next"]


def test_keys_are_spelled_as_in_events():
    values = [17, 17.0, -3.0, 2.5, -0.0, 1e-7, 1e23, np.nan, 10**18, True, None]
    values += ["17.0", " 17 ", "007", "007.0", "1.10", "FALSE", "tRue", "NaN", "-0.0", "", "ad0"]
    assert [key_text(value) for value in values] == canonical_settings(values)


@pytest.mark.parametrize(
    "wrong",
    [{"k": 0}, {"floor": 0.6}, {"weights": [1]}, {"weights": [1, -1]}, {"candidates": []}, {"context": {"z": 1}}]
    + [{"candidates": candidates} for candidates in (["a", "a"], [1, "1"], [{"z": "a"}])],
)
def test_a_wrong_request_names_its_field(arms, wrong):
    chooser = Chooser.of(arms((1, 10), (2, 10)))
    with pytest.raises(ConfigError, match=f"^{next(iter(wrong))} "):
        chooser.choose(msgspec.convert({"metric": "m", "candidates": ["a", "b"]} | wrong, ChooseRequest))
