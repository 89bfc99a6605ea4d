"""Three brokers, Postgres, workers and traffic, all of this run's own."""

import asyncio
import shutil
import threading
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

from devkit.commands import Posterity
from devkit.kafka import Kafka
from devkit.postgres import Postgres
from posterity.config import load_config
from posterity.store.database import Database
from posterity.stream.internal import names_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import read_ranges
from tests.chaos.disk import small_disk
from tests.chaos.fleet import Fleet
from tests.chaos.traffic import TOPICS, Traffic

CONFIG = load_config(Path(__file__).with_name("pipeline.toml"))
NAMES = names_of(CONFIG)
WORKERS = 2

_BACKUPS_KEPT = 3
_BROKERS = {
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 3000,
    "log.cleaner.backoff.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "log.index.size.max.bytes": 1 << 20,
}
_EAGER_COMPACTION = {
    "cleanup.policy": "compact",
    "segment.ms": "5000",
    "min.cleanable.dirty.ratio": "0.01",
    "delete.retention.ms": "5000",
}


class World:
    def __init__(self, stack, folder, program, seed, rate):
        self.kafka = stack.enter_context(Kafka(3, properties=_BROKERS, heap="512m"))
        self.postgres = stack.enter_context(Postgres())
        self.disk = stack.enter_context(small_disk(folder / "state"))
        self.posterity = Posterity(folder, brokers=self.kafka.brokers, database_url=self.postgres.url)
        self.connection = Connection(self.kafka.brokers)
        self.backups = []
        self.locks = defaultdict(threading.Lock)
        shutil.copy(Path(__file__).with_name("pipeline.toml"), folder / "posterity.toml")
        for topic, partitions in TOPICS.items():
            self.ask(topics.create, topic, partitions)
        self.ask(topics.create, NAMES.changelog, CONFIG.partitions, _EAGER_COMPACTION)
        self.traffic = Traffic(self.kafka.brokers, folder, seed, rate)
        self.fleet = Fleet(program, self.posterity, self.disk)
        stack.callback(self.fleet.close)
        self.traffic.start()
        self.fleet.scale(WORKERS)

    def ask(self, request, *args):
        """Call a function of `topics`."""

        async def call():
            async with self.connection.admin() as admin:
                return await request(admin, *args)

        return asyncio.run(call())

    def back_up(self):
        self.backups.append(self.postgres.backup())
        if len(self.backups) > _BACKUPS_KEPT:
            shutil.rmtree(self.backups.pop(0))

    def stored(self):
        """How many records every partition has in Postgres."""
        with Database(self.postgres.url, CONFIG) as database:
            return min(sum(cursor.marks.values()) for cursor in database.state().cursors.values())

    def is_compacted(self):
        """Whether every partition of the changelog has lost records."""
        ranges = self.ask(topics.offset_ranges, [NAMES.changelog])

        async def count():
            left = dict.fromkeys(ranges, 0)
            async for records in read_ranges(self.connection, ranges):
                left[records.topic, records.partition] += len(records.values)
            return left

        return all(left < ranges[place][1] for place, left in asyncio.run(count()).items())


@contextmanager
def running_world(*args):
    with ExitStack() as stack:
        yield World(stack, *args)
