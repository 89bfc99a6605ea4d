"""Servers of a benchmark's own, the job's events in their topics, and pipelines that read them."""

import sys
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from benchmarks.harness.job import ONE_METRIC, TOPICS, Job
from benchmarks.harness.measure import Usage, measure
from devkit import DevkitError
from devkit.commands import PROGRAM, Posterity
from devkit.kafka import Kafka
from devkit.ports import HOST, free_port
from devkit.postgres import Postgres, fresh_database
from devkit.processes import Process, Scratch, answers
from posterity.config.load import load_config
from posterity.events.simulation.render import as_json
from posterity.ledger.ledger import RECORD_TALLIES, Ledger
from posterity.store.database import Database
from posterity.store.errors import NoPipelineError

PARTITIONS = 4


class Servers(NamedTuple):
    brokers: str
    postgres_url: str

    def producer(self, linger_ms: int = 100) -> Producer:
        """An ordinary client, as an application would use, rather than Posterity's own."""
        settings = {"compression.type": "lz4", "linger.ms": linger_ms, "queue.buffering.max.messages": 0}
        return Producer({"bootstrap.servers": self.brokers, **settings})

    def publish(self, job: Job) -> int:
        """Sends the job's events keyed by impression id, which spares the peers a repartition. Returns how many."""
        print(f"Publishing {job.size:,} events...", file=sys.stderr)
        producer, count = self.producer(), 0
        for batch in job.batches():
            producer.flush()
            for topic, events in zip(TOPICS, batch, strict=True):
                ids = events["id" if "id" in events.columns else "impression_id"]
                for key, value in zip(_as_bytes(ids), _as_bytes(as_json(events)), strict=True):
                    producer.produce(topic, value, key)
                count += len(events)
        producer.flush()
        return count

    def published(self) -> int:
        """How many events the job's topics hold."""
        ends = {TopicPartition(topic, number): OffsetSpec.latest() for topic in TOPICS for number in range(PARTITIONS)}
        admin = AdminClient({"bootstrap.servers": self.brokers})
        return sum(end.result().offset for end in admin.list_offsets(ends).values())

    @contextmanager
    def pipeline(self, config: Path = ONE_METRIC) -> Iterator["Pipeline"]:
        """A pipeline with a new name and an empty database. Its internal topics go with it."""
        with ExitStack() as stack:
            folder = stack.enter_context(Scratch("pipeline"))
            stack.callback(self.delete_derived_topics)
            name = f"job_{uuid.uuid4().hex[:8]}"
            (folder / "posterity.toml").write_text(config.read_text().replace('name = "job"', f'name = "{name}"'))
            url = stack.enter_context(fresh_database(self.postgres_url))
            command = stack.enter_context(Posterity(folder, brokers=self.brokers, database_url=url))
            database = stack.enter_context(Database(url, load_config(folder / "posterity.toml")))
            yield Pipeline(name, command, database, url)

    def delete_derived_topics(self) -> None:
        admin = AdminClient({"bootstrap.servers": self.brokers})
        derived = [topic for topic in admin.list_topics().topics if topic not in TOPICS and topic[:2] != "__"]
        for deletion in admin.delete_topics(derived).values() if derived else ():
            deletion.result()


class Pipeline(NamedTuple):
    name: str
    posterity: Posterity
    database: Database
    url: str

    def measure(self, *words: object) -> Usage:
        return measure([*PROGRAM, *words], cwd=self.posterity.folder, env=self.posterity.env)

    def drain(self, events: int, workers: int = 1) -> Usage:
        """The time until the last worker ends, with the workers' CPU time and memory added up."""
        with ThreadPoolExecutor(workers) as pool:
            each = list(pool.map(lambda n: self.measure("run", "--drain", "--state", f"state-{n}"), range(workers)))
        if self.counted() != events:
            raise DevkitError(f"The workers counted {self.counted():,} of {events:,} events.")
        return Usage(*map(sum, zip(*each, strict=True)))._replace(seconds=max(usage.seconds for usage in each))

    def worker(self, state: str = "state") -> Process:
        """A worker that is ready."""
        port = free_port()
        worker = self.posterity.start("run", "--state", state, "--metrics-port", port)
        worker.wait_until(lambda: answers(f"http://{HOST}:{port}/readyz"), "the worker")
        return worker

    def counted(self) -> int:
        try:
            tallies = self.database.state().tallies
        except NoPipelineError:
            return 0
        return sum(tallies[name] for name in RECORD_TALLIES)

    def ledger(self) -> Ledger:
        return self.database.read().ledger


@contextmanager
def servers() -> Iterator[Servers]:
    """Kafka with the job's topics, empty, and Postgres with its default settings."""
    with Kafka(optimised=True) as kafka, Postgres() as postgres:
        admin = AdminClient({"bootstrap.servers": kafka.brokers})
        for creation in admin.create_topics([NewTopic(topic, PARTITIONS) for topic in TOPICS]).values():
            creation.result()
        del admin  # else it would complain when the broker goes
        yield Servers(kafka.brokers, postgres.url)


def _as_bytes(texts: pl.Series) -> list[bytes]:
    return texts.cast(pl.Binary).to_list()
