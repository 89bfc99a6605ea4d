"""Bad requests, who may ask, and starting wrongly."""

import asyncio
import threading

import pytest

from posterity.errors import ConfigError
from posterity.web.guard import Guard
from posterity.web.lane import BACKLOG, Lane
from posterity.web.refusal import Refusal
from posterity.web.routes import LARGEST_BODY_BYTES
from tests.web.client import Server

TOKEN = "a-secret-of-some-length"


@pytest.mark.parametrize(
    ("call", "body", "field"),
    [
        ("report", b"", "body"),
        ("report", b"metric=ctr", "body"),
        ("report", b'{"metric": "\xff"}', "body"),
        ("report", b'{"metric": "ctr", "prior": {"a": ' + b"[" * 5000, "body"),
        ("report", [], "body"),
        ("report", {}, "metric"),
        ("report", {"metric": "ctx"}, "metric"),
        ("report", {"metric": "ctr", "limt": 3}, "limt"),
        ("report", {"metric": "ctr", "limit": 1001}, "limit"),
        ("report", {"metric": "ctr", "offset": -1}, "offset"),
        ("report", {"metric": "ctr", "level": 95}, "level"),
        ("report", {"metric": "ctr", "sort": "^.*$"}, "sort"),
        ("report", {"metric": "ctr", "by": ["add"]}, "by"),
        ("report", {"metric": "ctr", "where": {"add": "a"}}, "where"),
        ("report", {"metric": "ctr", "since": "yesterday"}, "since"),
        ("report", {"metric": "ctr", "prior": "alpha=-1,beta=1"}, "prior"),
        ("report", {"metric": "ctr", "prior": {"alpha": {}, "beta": None}}, "prior"),
        ("report", {"metric": "ctr", "prior": [{"weight": 1, "alpha": 1, "beta": 1}] * 100}, "prior"),
        ("key", {"metric": "ctr", "key": {"ad": "a"}}, "key"),
        ("compare", {"metric": "ctr", "keys": []}, "keys"),
        ("compare", {"metric": "ctr", "keys": ["a", "b"]}, "keys"),
        ("compare", {"metric": "ctr", "within": ["day"]}, "within"),
        ("choose", {"metric": "ctx", "candidates": ["a"]}, "metric"),
        ("choose", {"metric": "viewed", "candidates": []}, "candidates"),
        ("choose", {"metric": "viewed", "candidates": ["a", ["b"]]}, "candidates[1]"),
        ("choose", {"metric": "viewed", "candidates": ["a"] * 100_001}, "candidates"),
        ("choose", {"metric": "ctr", "candidates": ["a", "b"]}, "candidates"),
        ("choose", {"metric": "viewed", "candidates": ["a"], "k": 0}, "k"),
        ("choose", {"metric": "viewed", "candidates": ["a"], "weights": [1, 2]}, "weights"),
        ("choose", {"metric": "viewed", "candidates": ["a", "b"], "floor": 0.6}, "floor"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_request_names_its_field(server, call, body, field):
    assert server.refusal(f"/api/{call}", body) == (400, field)


def test_other_refusals_have_the_same_form(server):
    assert server.refusal("/api/choose", b" " * (LARGEST_BODY_BYTES + 1)) == (413, "body")
    assert server.refusal("/api/choose") == (405, None)
    assert server.refusal("/static/../app.py") == (404, None)


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:1", "[::1]:8000", "[::1]"])
def test_loopback_names_are_answered(server, host):
    assert server.send("/api/pipeline", headers={"Host": host, "Origin": f"http://{host}"})[0] == 200


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "example.com"),
        ("Host", "127.0.0.1.example.com:80"),
        ("Origin", "http://example.com"),
        ("Origin", "null"),
    ],
)
def test_other_sites_are_refused(server, header, value):
    assert server.refusal("/api/pipeline", headers={header: value}) == (403, header)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.com"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(ConfigError, match="POSTERITY_TOKEN"):
        Guard(host, None)
    with pytest.raises(ConfigError, match="at least 16"):
        Guard(host, "short")


def test_the_token_guards_all_data_and_is_never_logged(posterity, ledger_file):
    server = Server(posterity, "--ledger", ledger_file, env={"POSTERITY_TOKEN": TOKEN + "\n"})
    for path, methods in server.get("/openapi.json")["paths"].items():
        for wrong in ("", "Bearer", TOKEN, f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer \xe9"):
            status, _, _ = server.send(path, {} if "post" in methods else None, {"Authorization": wrong})
            assert status == (200 if path == "/healthz" else 401)
    assert server.send("/api/pipeline", headers={"Authorization": f"bearer {TOKEN}", "Host": "example.com"})[0] == 200
    assert server.send("/api/pipeline", headers={"Authorization": f"Bearer {TOKEN}\x01"})[0] == 400
    assert server.process.stop() == 0
    assert server.process.output == f"Serving ads at {server.url}\n"


def test_starting_wrongly_gets_one_sentence(posterity, server, ledger_file):
    for args, cause in (
        (["--ledger", "none.parquet"], "none.parquet"),
        (["--ledger", ledger_file, "--port", server.port], "in use"),
    ):
        done = posterity("serve", *args, check=False)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
        assert cause in done.stderr


def test_a_full_lane_refuses_more_and_then_recovers():
    async def scenario():
        lane, release = Lane(threads=1), threading.Event()
        waiting = [asyncio.create_task(lane.run(release.wait)) for _ in range(BACKLOG)]
        await asyncio.sleep(0)
        try:
            with pytest.raises(Refusal) as refused:
                await lane.run(bytes)
        finally:
            release.set()
        await asyncio.gather(*waiting)
        return refused.value.status, await lane.run(lambda: b"done")

    assert asyncio.run(scenario()) == (429, b"done")
