import numpy as np
import polars as pl
import pytest
from pytest import approx

import posterity
from posterity.inference.basis import basis_of
from posterity.inference.reports import report
from tests.inference.logs import DAY, awaited, counted, observed, only, traffic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_pooled_prior_is_the_whole_metrics_however_it_is_asked_about():
    ledger = counted([("a", 0, 39, 9000), ("b", 1, 1, 996), ("c", 1, 0, 4)])
    assert basis_of(ledger, "m").prior == {"alpha": 1, "beta": 249}
    row = only(posterity.report(ledger, "m", where={"ad": "c"}, since="2025-01-02"))
    assert (row["alpha"], row["beta"]) == (1, 253)


def test_rat_tumours(data):
    rats = pl.read_csv(data / "textbook" / "rat-tumors.csv", comment_prefix="#").with_row_index("lab")
    ledger = observed(rats, {"family": "binomial", "by": ["lab"], "value": "y", "trials": "K", "prior": "empirical"})
    fit = only(posterity.fit(ledger, "m"))
    assert (fit["alpha"], fit["beta"], fit["converged"]) == (approx(2.3416, abs=1e-4), approx(14.1148, abs=1e-3), True)
    assert only(posterity.report(ledger, "m", where={"lab": "new"}))["alpha"] == fit["alpha"]


def test_the_thompson_log_falls_back_and_no_unproven_item_leads(data):
    metric = {"family": "bernoulli", "by": ["item_id"], "value": "click", "prior": "empirical"}
    config = {"name": "obd", "impressions": {"topic": "log"}, "metrics": {"m": metric}}
    result = report(posterity.fold(config, data / "open-bandit" / "thompson.csv.gz"), "m")
    assert result.basis.source == "pooled" and "falls back to the pooled" in result.notes[1]
    assert result.frame.sort("mean")["alpha"][-1] > 1


def test_each_group_has_its_own_prior_or_falls_back():
    rng = np.random.default_rng(0)
    rates = {"low": rng.beta(2, 98, 300), "high": rng.beta(20, 80, 300), "lone": [0.5]}
    rows = [(group, ad, 0, rng.binomial(500, rate), 500) for group in rates for ad, rate in enumerate(rates[group])]
    ledger = counted(rows, by=("campaign", "ad"), prior_by=["campaign"])
    unseen = posterity.report(ledger, "m", where={"campaign": ["high", "lone", "low"], "ad": "new"})
    assert unseen["mean"].to_list() == approx([0.2, 0.11, 0.02], rel=0.1)
    assert posterity.fit(ledger, "m").select("campaign", "degenerate").rows() == [
        ("high", False),
        ("lone", True),
        ("low", False),
    ]
    assert "in 1 of 3 groups" in report(ledger, "m").notes[1]
    assert posterity.report(ledger, "m", by="ad", where={"ad": "new"})["mean"][0] == unseen["mean"][1]


def test_young_keys_do_not_drag_the_fit_down():
    rng = np.random.default_rng(0)
    spans = [(0, 12 * DAY)] * 100 + [(11 * DAY, 12 * DAY)] * 200
    events = traffic(rng, spans, 500, rng.beta(10, 90, 300), lambda size: rng.exponential(DAY, size))
    fit = only(posterity.fit(awaited(*events), "m"))
    assert fit["alpha"] / (fit["alpha"] + fit["beta"]) == approx(0.1, rel=0.08)
    assert 6 < fit["alpha"] < 16
