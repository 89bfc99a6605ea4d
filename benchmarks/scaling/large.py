"""More than fits in memory. Each case runs once, whatever `repeats` says, and deletes its input."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np

from benchmarks.harness.job import ONE_METRIC, Job
from benchmarks.harness.results import Row, row
from benchmarks.harness.servers import servers
from benchmarks.scaling.growth import replayed

IMPRESSIONS = 100_000_000
EVENTS = 104_030_000  # with their repeats and clicks
_PATIENCE_S = 600


def replay(scale: float, repeats: int) -> Iterator[Row]:
    job = Job.scaled(scale, EVENTS)
    _, events = job.files("parquet")
    try:
        yield from replayed(job, ONE_METRIC, 1)[0].rows(f"{job.size:,} events", "replay", events)
    finally:
        job.discard("parquet")


def window(scale: float, repeats: int) -> Iterator[Row]:
    """One drain, in which nothing is forgotten. The speeds of its first and last quarters come from its snapshots."""
    job = Job.scaled(scale, EVENTS)
    with servers() as running, running.pipeline() as pipeline, ThreadPoolExecutor(1) as pool:
        traffic = ["--ads", job.keys, "--span", "2d", "--click-delay", "10m", "--purchase-rate", 0, "--epoch"]
        pipeline.posterity("simulate", "--kafka", "-n", round(IMPRESSIONS * scale), *traffic, timeout=None)
        events = running.published()
        drain, reached = pool.submit(pipeline.drain, events), {0: time.monotonic()}
        while wait([drain], timeout=0.5).not_done:
            reached.setdefault(pipeline.counted(), time.monotonic())
        reached.setdefault(events, time.monotonic())
        usage = drain.result()
    case = f"{job.size:,} events"
    yield from usage.rows(case, "live", events)
    seconds = np.diff(np.interp(np.linspace(0, events, 5), list(reached), list(reached.values())))
    yield row(case, "live, first quarter", events / 4 / seconds[0], "events/s")
    yield row(case, "live, last quarter", events / 4 / seconds[-1], "events/s")


def takeover(scale: float, repeats: int) -> Iterator[Row]:
    """From the kill of one of two workers until events sent after it, for every partition, are all in Postgres."""
    job = Job.scaled(scale, EVENTS // 10)
    with servers() as running, running.pipeline() as pipeline:
        survivor, victim = pipeline.worker("survivor"), pipeline.worker("victim")
        events = running.publish(job)
        survivor.wait_until(lambda: pipeline.counted() == events, "the window to fill", _PATIENCE_S)
        victim.kill()
        killed = time.monotonic()
        events += running.publish(replace(job, size=1000, seed=1))
        survivor.wait_until(lambda: pipeline.counted() == events, "the takeover", _PATIENCE_S)
        yield row(f"takeover after {job.size:,} events", "live", time.monotonic() - killed, "s")
