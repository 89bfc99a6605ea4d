"""What Posterity costs with next to nothing to do."""

import time
from collections.abc import Iterator

import psutil

from benchmarks.harness.job import TOPICS, Job, replay_words
from benchmarks.harness.measure import median_usage
from benchmarks.harness.results import Row, row
from benchmarks.harness.servers import servers
from posterity.cli.main import COMMANDS

SMALL = Job(1000, keys=100)
IDLE_S = 30


def startup(scale: float, repeats: int) -> Iterator[Row]:
    """Each command's help, and then its work on a thousand events."""
    paths, _ = SMALL.files("jsonl")
    files = list(map("{}={}".format, TOPICS, paths))
    readers = ("report", "compare", "choose", "fit", "backtest")
    works = {
        "--help": ["--help"],
        **{f"{command} --help": [command, "--help"] for command in COMMANDS},
        "simulate": ["simulate", "-n", 1000, "--out", "simulated", "--overwrite"],
        "preview": ["preview", *files],
        "replay of files": replay_words(paths, "ledger"),
        **{f"{command} --ledger": [command, "ctr", "--ledger", "ledger"] for command in readers},
        "run --drain": ["run", "--drain"],
        "report": ["report", "ctr"],
        **{command: [command] for command in ("status", "records", "migrate", "verify")},
        "replay of topics": ["replay", "--out", "ledger"],
        "publish": ["publish", *files],
    }
    with servers() as running, running.pipeline() as pipeline:
        running.publish(SMALL)
        for subject, words in works.items():
            yield row("start-up", subject, median_usage(pipeline.measure(*words) for _ in range(repeats)).seconds, "s")


def idle(scale: float, repeats: int) -> Iterator[Row]:
    with servers() as running, running.pipeline() as pipeline:
        events, worker = running.publish(SMALL), pipeline.worker()
        worker.wait_until(lambda: pipeline.counted() == events, "the events to be counted")
        time.sleep(2)
        process = psutil.Process(worker.pid)
        percent = process.cpu_percent(interval=max(3, IDLE_S * scale))
        yield row("idle", "live", percent, "% of a core")
        yield row("idle", "live", process.memory_info().rss / 1e6, "peak MB")
