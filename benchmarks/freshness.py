"""How long after it is produced an event shows in SQL, under steady traffic. `--only` takes 50000 and 100.

Among the simulated traffic go probes: impressions of ads of their own, which are polled for in SQL.
"""

import json
import time
from collections.abc import Iterator, Sequence

import numpy as np
import psycopg
from psycopg import sql

from benchmarks.harness.measure import chosen
from benchmarks.harness.results import Row, row
from benchmarks.harness.servers import Pipeline, Servers, servers
from devkit import DevkitError

SECONDS = 60
PROBES_A_SECOND = 20
_POLL_S = 0.02
_PATIENCE_S = 120


def run(scale: float, only: Sequence[str] = ()) -> Iterator[Row]:
    """A smaller `scale` shortens the run and leaves the rates alone."""
    seconds = max(5, SECONDS * scale)
    for rate in map(int, chosen(["50000", "100"], only)):
        with servers() as running, running.pipeline() as pipeline:
            worker = pipeline.worker()
            options = ["--ads", 100_000, "--purchase-rate", 0, "--epoch"]
            pipeline.posterity.start("simulate", "--kafka", "--rate", rate - PROBES_A_SECOND, *options)
            worker.wait_until(pipeline.counted, "the first snapshot")
            before, started = running.published(), time.monotonic()
            delays = _probe(running, pipeline, seconds)
            achieved = (running.published() - before) / (time.monotonic() - started)
        case = f"{rate:,} events a second"
        yield row(case, "posterity", achieved, "events/s")
        for unit, delay in zip(("p50 s", "p99 s", "worst s"), np.quantile(delays, [0.5, 0.99, 1]), strict=True):
            yield row(case, "posterity", float(delay), unit)


def _probe(running: Servers, pipeline: Pipeline, seconds: float) -> list[float]:
    """Each probe's delay runs from when it was due to be sent, so that a slow poll hides nothing."""
    producer = running.producer(linger_ms=0)
    query = sql.SQL("SELECT ad FROM {}.ctr WHERE ad = ANY(%s)").format(sql.Identifier(pipeline.name))
    started, count = time.monotonic(), round(seconds * PROBES_A_SECOND)
    sent: dict[str, float] = {}
    delays: list[float] = []
    with psycopg.connect(pipeline.url, autocommit=True) as connection:
        connection.execute("SET enable_seqscan = off")  # a new table has no statistics yet, and scans would take a core
        while len(delays) < count:
            due = min(count, int((time.monotonic() - started) * PROBES_A_SECOND) + 1)
            for number in range(len(sent) + len(delays), due):
                ad = f"probe-{number}"
                sent[ad] = started + number / PROBES_A_SECOND
                producer.produce("impressions", json.dumps({"id": ad, "ad": ad, "time": time.time_ns() // 10**6}))
            for (ad,) in connection.execute(query, [list(sent)]).fetchall():
                delays.append(time.monotonic() - sent.pop(ad))
            if time.monotonic() > started + seconds + _PATIENCE_S:
                raise DevkitError(f"{len(sent)} probes were still not in SQL {_PATIENCE_S} s after the last was sent.")
            time.sleep(_POLL_S)
    producer.flush()
    return delays
