"""The job from Kafka, start-up included. Posterity ends with its results in Postgres; the peers write a file.

`--only` takes posterity, aiokafka, flink, kafka-streams, kafka-streams-rocksdb, quix and faust.
The peers that do the job take minutes, so each runs once.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl

from benchmarks.harness.job import Job, answer_in_file, answer_in_ledger, check, replay_words
from benchmarks.harness.measure import Usage, chosen, measure, median_usage
from benchmarks.harness.results import Row
from benchmarks.harness.servers import Servers, servers
from benchmarks.peers import commands
from devkit import ROOT
from devkit.commands import Posterity
from devkit.processes import Scratch
from posterity.store.files import read_ledger


class Subject(NamedTuple):
    title: str
    command: Callable[[], list[object]] | None = None
    share: float = 1
    """Of the input. The slowest peers get less."""
    words: tuple[str, ...] = ()
    counts: bool = True


SUBJECTS = {
    "posterity": Subject("posterity"),
    "aiokafka": Subject("aiokafka, only reading", lambda: commands.python("aiokafka_loop"), counts=False),
    "flink": Subject("Flink", lambda: commands.java("flink")),
    "kafka-streams": Subject("Kafka Streams, in memory", lambda: commands.java("kafka_streams"), words=("memory",)),
    "kafka-streams-rocksdb": Subject(
        "Kafka Streams, RocksDB", lambda: commands.java("kafka_streams"), words=("rocksdb",)
    ),
    "quix": Subject("Quix Streams", commands.quix, share=0.1),
    "faust": Subject("Faust, an event at a time", lambda: commands.python("faust_job"), share=0.01),
}


def run(scale: float, only: Sequence[str] = (), repeats: int = 3) -> Iterator[Row]:
    for share, subjects in groupby((SUBJECTS[name] for name in chosen(SUBJECTS, only)), lambda each: each.share):
        job = Job.scaled(scale * share)
        expected = _replayed(job)
        with servers() as running:
            events = running.publish(job)
            for subject in subjects:
                usage = median_usage(
                    _once(subject, running, events, expected)
                    for _ in range(1 if subject.command and subject.counts else repeats)
                )
                yield from usage.rows(f"{job.size:,} events", subject.title, events)


def _replayed(job: Job) -> pl.DataFrame:
    with Scratch("stream") as folder:
        Posterity(folder)(*replay_words(job.files("parquet")[0], folder / "ledger"))
        return answer_in_ledger(read_ledger(folder / "ledger"))


def _once(subject: Subject, running: Servers, events: int, expected: pl.DataFrame) -> Usage:
    if subject.command is None:
        with running.pipeline() as pipeline:
            usage = pipeline.drain(events)
            check(subject.title, answer_in_ledger(pipeline.ledger()), expected)
        return usage
    with Scratch("peer") as folder:
        command = [*subject.command(), running.brokers, "answer.csv", events, *subject.words]
        usage = measure(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)})
        if subject.counts:
            check(subject.title, answer_in_file(folder / "answer.csv"), expected)
    running.delete_derived_topics()
    return usage
