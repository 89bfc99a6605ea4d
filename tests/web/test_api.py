"""The answers over HTTP are those of the library."""

import json

import jsonschema
import numpy as np
import polars as pl
import pytest
from scipy import stats

from posterity.inference.decisions import Chooser, ChooseRequest, CompareRequest, compare
from posterity.inference.options import Options
from posterity.inference.reports import report
from tests.web.traffic import AWKWARD, METRICS

BEST = {"ad": "ad-00", "placement": "top"}


@pytest.mark.parametrize("metric", METRICS)
def test_every_family_has_its_report_and_its_keys(server, ledger, metric):
    expected = report(ledger, metric)
    page = server.ask("report", metric=metric, limit=1000)
    assert sorted(page["rows"], key=str) == sorted(expected.frame.to_dicts(), key=str)
    assert (page["notes"], page["warnings"], page["n"]) == (
        expected.notes,
        expected.warnings,
        100_000 if "trials" in METRICS[metric] else 20_000,
    )

    key = {field: BEST[field] for field in METRICS[metric]["by"]}
    detail = server.ask("key", metric=metric, key=key)
    assert detail["rows"] == [row for row in expected.frame.to_dicts() if key.items() <= row.items()]
    assert len(detail["history"]) == 6 * len(detail["rows"])
    assert len(detail["densities"]) == len(detail["rows"])
    for density in detail["densities"]:
        assert np.trapezoid(density["posterior"], density["x"]) == pytest.approx(1, abs=0.005)


def test_report_takes_the_options_of_the_command(server, ledger):
    options = {"by": ["placement"], "where": {"ad": ["ad-01", None]}, "since": "2025-03-02", "level": 0.5, "above": 0.1}
    page = server.ask("report", metric="ctr", sort="placement", **options)
    assert page["rows"] == report(ledger, "ctr", Options(**options)).frame.to_dicts()


def test_keys_are_spelled_as_in_events(server):
    assert server.ask("report", metric="price", where={"ad": ["ad-00 ", "17.0"]})["total"] == 2
    assert server.ask("report", metric="price", where={"ad": "17.0"})["rows"][0]["ad"] == "17"
    assert server.ask("key", metric="price", key={"ad": " ad-00"})["rows"][0]["n"] > 0


@pytest.mark.parametrize(("metric", "sort"), [("ctr", ("low", "descending")), ("wait", ("high", "ascending"))])
def test_the_proven_best_comes_first(server, metric, sort):
    page = server.ask("report", metric=metric)
    assert (page["rows"][0]["ad"], (page["sort"], page["order"])) == ("ad-00", sort)


@pytest.mark.parametrize("order", ["ascending", "descending"])
def test_pages_join_up_even_through_ties(server, ledger, order):
    pages = [
        server.ask("report", metric="ctr", sort="pending", order=order, offset=at, limit=7) for at in range(0, 77, 7)
    ]
    expected = report(ledger, "ctr").frame.sort("pending", descending=order == "descending", maintain_order=True)
    assert [row for page in pages for row in page["rows"]] == expected.to_dicts()


@pytest.mark.parametrize(("search", "total"), [("AD-1", 20), ("top  ad-1", 10), ("=sum(", 2), (".*", 0), ("", 62)])
def test_search_takes_words_as_they_are(server, search, total):
    page = server.ask("report", metric="ctr", search=search)
    assert (page["total"], len(page["rows"]), page["keys"]) == (total, total, 62)


def test_a_key_shows_its_densities_counts_and_history(server, ledger):
    detail = server.ask("key", metric="viewed", key={"ad": AWKWARD[0]})
    cells = ledger.tables["viewed"].filter(pl.col("ad") == AWKWARD[0]).sort("bucket")
    n, successes = cells["n"].sum(), cells["successes"].sum()
    assert detail["counted"] == {"n": n, "successes": successes, "failures": n - successes}
    assert [row["n"] for row in detail["history"]] == cells["n"].to_list()
    assert detail["history"][0]["bucket"] == "2025-03-01T00:00:00Z"
    (density,) = detail["densities"]
    assert density["prior"] == pytest.approx(np.ones(len(density["x"])))
    assert density["posterior"] == pytest.approx(stats.beta(1 + successes, 1 + n - successes).pdf(density["x"]))
    assert not detail["corrected"]


def test_a_key_with_pending_trials_says_that_it_is_corrected(server):
    detail = server.ask("key", metric="ctr", key=BEST)
    assert detail["corrected"] and detail["rows"][0]["pending"] > 0
    assert not server.ask("key", metric="ctr", key=BEST, settled=True)["corrected"]


def test_an_unseen_key_has_its_prior(server):
    detail = server.ask("key", metric="viewed", key={"ad": "new"})
    assert (detail["posterior"], detail["history"], detail["rows"][0]["mean"]) == ({"alpha": 1, "beta": 1}, [], 0.5)
    improper = server.ask("key", metric="price", key={"ad": "new"})
    assert (improper["densities"], improper["rows"][0]["mean"]) == ([], None)


def test_compare_takes_above_and_predict(server):
    row = server.ask("compare", metric="ctr", above=0, predict=10)["rows"][0]
    assert (row["above"], row["predicted_mean"]) == pytest.approx((1, 10 * row["mean"]))


def test_compare(server, ledger):
    request = {"keys": ["ad-01", "ad-02", "new"], "baseline": "ad-01"}
    answer = server.ask("compare", metric="ctr", by=["ad"], densities=True, **request)
    assert answer["rows"] == compare(ledger, "ctr", CompareRequest(**request), Options(by=["ad"])).frame.to_dicts()
    for density in answer["densities"]:
        mean = np.trapezoid(np.multiply(density["x"], density["posterior"]), density["x"])
        assert mean == pytest.approx(answer["rows"][density["row"]]["mean"], rel=0.03)
    assert len(answer["densities"]) == 3


@pytest.mark.parametrize(
    "extra",
    [{}, {"k": 3, "propensity": True}, {"metric": ["ctr", "price"], "weights": [1, 2, 3, 4, 5]}, {"candidates": None}],
)
def test_choose(server, ledger, extra):
    for seed in range(3):
        request = {"metric": "ctr", "candidates": AWKWARD, "context": {"placement": "top"}, "seed": seed} | extra
        answer, expected = server.ask("choose", **request), Chooser.of(ledger).choose(ChooseRequest(**request))
        assert (answer["chosen"], answer.get("propensities")) == (expected.chosen, expected.propensities)
        assert answer["snapshot"] == ledger.digest


def test_pipeline(server, ledger):
    pipeline = server.get("/api/pipeline")
    assert (pipeline["snapshot"], pipeline["tallies"]) == (ledger.digest, ledger.tallies)
    assert [(metric["name"], metric["keys"]) for metric in pipeline["metrics"]][:4] == [
        ("ctr", 62),
        ("overall", 1),
        ("viewed", 31),
        ("device", 31),
    ]
    assert server.get("/healthz")["status"] == "ok"


def test_each_documented_example_is_answered_as_documented(server):
    document = server.get("/openapi.json")
    assert len(document["paths"]) == 6
    for path, methods in document["paths"].items():
        (operation,) = methods.values()
        request = operation.get("requestBody", {}).get("content", {}).get("application/json", {"schema": {}})
        status, _, content = server.send(path, request.get("example"))
        answer = operation["responses"]["200"]["content"]["application/json"]
        assert status == 200, content
        for message, schema in ((request.get("example"), request["schema"]), (json.loads(content), answer["schema"])):
            jsonschema.validate(message, schema | {"components": document["components"]})
