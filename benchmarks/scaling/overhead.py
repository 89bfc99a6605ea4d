"""What Posterity costs with next to nothing to do."""

import time
from collections.abc import Iterator

from benchmarks.harness.job import TOPICS, Job, replay_words
from benchmarks.harness.measure import family_of, median_usage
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
        family = family_of(worker.pid)
        for process in family:
            process.cpu_percent()  # the next call gives the use since this one
        time.sleep(max(3, IDLE_S * scale))
        yield row("idle", "live", sum(process.cpu_percent() for process in family), "% of a core")
        yield row("idle", "live", sum(process.memory_info().rss for process in family) / 1e6, "peak MB")
