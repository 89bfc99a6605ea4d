"""Following a real Postgres through snapshots, outages and restores, and a ledger file through replacement."""

import tomllib

import msgspec
import pytest

from devkit.postgres import Postgres
from posterity.config import parse_config
from posterity.inference.decisions import Chooser, ChooseRequest
from posterity.inference.reports import report
from posterity.ledger.ledger import Ledger
from posterity.store.cursor import KEPT_SCHEMA
from posterity.store.database import Database
from posterity.store.files import write_ledger
from posterity.web import snapshot
from posterity.web.follower import Follower
from posterity.web.sources import DatabaseSource
from tests.support.waiting import eventually
from tests.web import traffic
from tests.web.client import Server

TOML = """
name = "ads"
impressions = { topic = "impressions", id = "id", time = "time" }
outcomes.click = { topic = "clicks", impression = "id", time = "time" }
metrics.ctr = { family = "bernoulli", by = ["ad"], outcome = "click", window = "6h" }
"""
SMALL = parse_config(tomllib.loads(TOML))


def store(database, change):
    """What a worker does for a snapshot of its partition."""
    with database.snapshot() as transaction:
        old, whole = transaction.cursors[0], transaction.share(0) + change
        tallies = Ledger.of(database.config, tallies=old.tallies).plus([change]).tallies
        cursor = msgspec.structs.replace(old, offset=old.offset + 1, tallies=dict(tallies))
        transaction.advance(0, cursor, change, lambda: whole, KEPT_SCHEMA.to_frame())


def observations(server):
    return server.ask("report", metric="ctr")["n"]


def test_following_differences_equals_reading_afresh(database_url, monkeypatch):
    metrics = {name: traffic.METRICS[name] for name in ("overall", "viewed", "device", "price")}
    metrics["ctr"] = traffic.METRICS["ctr"] | {"prior": {"alpha": 1, "beta": 9}}
    metrics["fading"] = traffic.METRICS["viewed"] | {"half_life": "2d"}
    config = parse_config(traffic.settings(metrics))
    fleeting = traffic.ledger(config, seed=3, size=20, ads=["fleeting"], days=(1, 2))
    steps = [
        [traffic.ledger(config, size=3000)],
        [traffic.ledger(config, seed=1, size=50, ads=["ad-03", None], days=(5.5, 5.6))],
        [traffic.ledger(config, seed=2, size=50, ads=["ad-031"], days=(5.6, 5.7)), fleeting],
        [-fleeting],
        [traffic.ledger(config, seed=4, size=50, ads=["ad-07"], days=(5.7, 7))],
    ]
    patched, changed = set(), snapshot.Changed
    monkeypatch.setattr(snapshot, "Changed", lambda keys, cells: patched.add(keys.height) or changed(keys, cells))
    with Database(database_url, config) as database:
        follower = Follower(DatabaseSource(database))
        database.prepare()
        for changes in steps:
            for change in changes:
                store(database, change)
                follower.follow()
            follower.rank()
            ledger = database.read().ledger
            assert (follower.reading.snapshot.ledger, follower.reading.snapshot.ledger.tallies) == (
                ledger,
                ledger.tallies,
            )
            for metric, board in follower.reading.boards.items():
                expected = report(ledger, metric)
                assert board.frame.to_dicts() == expected.frame.to_dicts()
                assert (board.notes, board.warnings) == (expected.notes, expected.warnings)
            for metric in ("ctr", "viewed", "price", "fading"):
                candidates = ["ad-03", "ad-031", "ad-07", "ad-08", "fleeting", "unseen", None]
                context = {"placement": "top"} if metric == "ctr" else {}
                for listed in (candidates, None):
                    request = ChooseRequest(metric, listed, context, k=7, seed=1)
                    assert follower.choosing.chooser.choose(request).chosen == Chooser.of(ledger).choose(request).chosen
    assert {1, 2} <= patched


@pytest.fixture
def postgres():
    with Postgres({"fsync": "off"}) as server:
        yield server


def test_it_serves_through_an_outage_and_a_restore(posterity, postgres, tmp_path):
    (tmp_path / "posterity.toml").write_text(TOML)
    server = Server(posterity, "--database-url", postgres.url)
    assert server.ask("choose", metric="ctr", candidates=["a"])["snapshot"] == "0"

    with Database(postgres.url, SMALL) as database:
        database.prepare()
        store(database, traffic.ledger(SMALL, size=1000))
        backup = postgres.backup()
        store(database, traffic.ledger(SMALL, seed=1, size=200))
    eventually(lambda: observations(server) == 1200)
    before = server.ask("choose", metric="ctr", k=5, seed=1)
    assert "problem" not in before

    postgres.stop()
    eventually(lambda: server.get("/healthz")["status"] == "stale")
    eventually(lambda: server.get("/healthz")["stale_seconds"] > 1)
    during = server.ask("choose", metric="ctr", k=5, seed=1)
    assert (during["chosen"], during["snapshot"], observations(server)) == (before["chosen"], before["snapshot"], 1200)
    assert during["stale_seconds"] > 1 and during["problem"]

    server.process.freeze()  # so that it next sees the same snapshot number, with other contents
    postgres.restore(backup)
    with Database(postgres.url, SMALL) as database:
        store(database, traffic.ledger(SMALL, seed=2, size=30))
    server.process.resume()
    eventually(lambda: observations(server) == 1030 and server.get("/healthz")["status"] == "ok")
    after = server.ask("choose", metric="ctr")["snapshot"]
    assert after != before["snapshot"] and after.split("-")[0] == before["snapshot"].split("-")[0]
    assert server.process.stop() == 0
    assert "Traceback" not in server.process.output


def test_it_follows_a_file_and_outlasts_a_broken_one(posterity, tmp_path):
    path = tmp_path / "ads.parquet"
    write_ledger(traffic.ledger(SMALL, size=100), path)
    server = Server(posterity, "--ledger", path)
    path.write_text("not a ledger")
    assert "ads.parquet" in eventually(lambda: server.get("/api/pipeline").get("problem"))
    assert observations(server) == 100
    write_ledger(traffic.ledger(SMALL, size=300), path)
    eventually(lambda: observations(server) == 300 and "problem" not in server.get("/api/pipeline"))
