"""One `posterity serve` process that holds a million keys: choices under load, and the dashboard's requests.

Load is offered on a fixed schedule, and a request's time runs from when it was due, so a stall counts against every
request that it delays. The load generator shares the machine.
"""

import json
import select
import socket
import statistics
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, cycle
from typing import Any

import numpy as np
import polars as pl
import psutil

from benchmarks.harness.results import Row, row
from devkit.commands import Posterity
from devkit.ports import HOST, free_port
from devkit.processes import Scratch
from posterity.config import parse_config
from posterity.replay.fold import replay_frames
from posterity.store.files import write_ledger

RATE = 3000
CONNECTIONS = 16
PAGES = {
    "first page": ("report", {"limit": 20}),
    "sorted by n, fewest first": ("report", {"limit": 20, "sort": "n", "order": "ascending"}),
    "sorted by key": ("report", {"limit": 20, "sort": "ad", "order": "descending"}),
    "search": ("report", {"limit": 20, "search": "-77"}),
    "one key": ("key", {"key": {"ad": "ad-1"}}),
    "four keys compared": (
        "compare",
        {"keys": ["ad-1", "ad-2", "ad-3", "ad-4"], "baseline": "ad-1", "densities": True},
    ),
}


def run(scale: float) -> Iterator[Row]:
    keys, seconds, port = max(1000, int(1_000_000 * scale)), max(2.0, 10 * scale), free_port()
    with Scratch("serve") as folder, Posterity(folder) as posterity:
        write_ledger(_ledger(keys), folder / "ads.parquet")
        started = time.perf_counter()
        server = posterity.start("serve", "--ledger", "ads.parquet", "--port", port)
        server.wait_until(lambda: "Serving" in server.output, "the server")
        yield row(f"{keys:,} keys", "start-up", time.perf_counter() - started, "s")
        yield from measure(port, keys, seconds)
        yield row(f"{keys:,} keys", "server", psutil.Process(server.pid).memory_info().rss / 1e6, "MB")


def measure(port: int, keys: int, seconds: float) -> Iterator[Row]:
    for subject, (call, question) in PAGES.items():
        times = [_timed(port, call, question) for _ in range(5)]
        yield row(f"{keys:,} keys", subject, 1000 * statistics.median(times), "ms")
    requests = _choices(keys)
    yield row(
        "choices among 100", "flat out", len(_load(port, requests, None, seconds / 2)) / (seconds / 2), "a second"
    )
    yield from _latencies(f"{RATE:,} a second", _load(port, requests, RATE, seconds))
    levels = (0.5 + step * 1e-6 for step in count())
    with _meanwhile(lambda: _timed(port, "report", {"level": next(levels)})):
        yield from _latencies("the same, beside whole new reports", _load(port, requests, RATE, seconds))


def _ledger(keys: int) -> Any:
    """Every key once, and twice as many impressions again by Zipf's law, over a week."""
    rng = np.random.default_rng(0)
    ad = np.concatenate([np.arange(keys), (keys ** rng.random(2 * keys)).astype(int)])
    events = pl.DataFrame({"ad": ad, "time": 1_740_787_200 + rng.integers(7 * 86_400, size=len(ad))})
    events = events.with_columns(ad=pl.format("ad-{}", "ad"), click=rng.random(len(ad)) < rng.beta(2, 60, keys)[ad])
    metric = {"family": "bernoulli", "by": ["ad"], "value": "click"}
    config = parse_config({"name": "ads", "impressions": {"topic": "ads", "time": "time"}, "metrics": {"ctr": metric}})
    return replay_frames(config, {"ads": events})


def _timed(port: int, call: str, question: dict[str, Any]) -> float:
    opener, started = urllib.request.build_opener(urllib.request.ProxyHandler({})), time.perf_counter()
    with opener.open(f"http://{HOST}:{port}/api/{call}", json.dumps({"metric": "ctr"} | question).encode()) as answer:
        content = answer.read()
    elapsed = time.perf_counter() - started
    assert json.loads(content)["rows"]
    return elapsed


def _choices(keys: int) -> Iterator[bytes]:
    """So many different sets of candidates that the server remembers none when it comes round again."""
    rng = np.random.default_rng(1)
    sets = ([f"ad-{ad}" for ad in rng.choice(keys, 100, replace=False)] for _ in range(5000))
    bodies = [json.dumps({"metric": "ctr", "candidates": candidates}).encode() for candidates in sets]
    head = b"POST /api/choose HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    return cycle([head % len(body) + body for body in bodies])


def _load(port: int, requests: Iterator[bytes], rate: int | None, seconds: float) -> list[float]:
    """The time that each request took. Without a rate, each connection asks again as soon as it is answered."""
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection((HOST, port))) for _ in range(CONNECTIONS)]
        busy: dict[socket.socket, float] = {}
        times, due = [], time.perf_counter()
        end = due + seconds
        while busy or due < end:
            while idle and due < end and due <= time.perf_counter():
                connection = idle.pop()
                connection.sendall(next(requests))
                busy[connection], due = due, due + 1 / rate if rate else time.perf_counter()
            patience = max(0.0, due - time.perf_counter()) if idle and due < end else None
            for connection in select.select(list(busy), [], [], patience)[0]:
                answer = connection.recv(65536)
                while not answer.endswith(b"}"):
                    answer += connection.recv(65536) or b"}"
                assert answer.startswith(b"HTTP/1.1 200") and b'"chosen":["ad-' in answer, answer
                times.append(time.perf_counter() - busy.pop(connection))
                idle.append(connection)
        return times


def _latencies(subject: str, times: list[float]) -> Iterator[Row]:
    for unit, share in (("ms", 0.5), ("ms, p99", 0.99)):
        yield row("choices among 100", subject, 1000 * float(np.quantile(times, share)), unit)


@contextmanager
def _meanwhile(work: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
