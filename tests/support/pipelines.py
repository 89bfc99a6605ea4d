"""A small click pipeline on the real servers, for tests that run workers."""

import asyncio
import json

import psycopg
from aiokafka.admin import NewPartitions

from posterity.config import load_config
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from tests.support.events import as_bytes
from tests.support.waiting import eventually

DAY = 86_400
START = 1_767_225_600  # 2026-01-01
CONFIG = """
name = "{name}"
{settings}
[impressions]
topic = "{topic}"
where = {{ type = "view" }}
id = "id"
time = "time"

[outcomes.click]
topic = "{topic}"
where = {{ type = "click" }}
impression = "id"
time = "time"

[metrics.ctr]
family = "bernoulli"
by = ["ad"]
outcome = "click"
{metric}
"""


def traffic(first, count, time=START):
    """`count` impressions over three ads, every fifth clicked."""
    views = [{"type": "view", "id": n, "time": time, "ad": f"ad{n % 3}"} for n in range(first, first + count)]
    return views + [{"type": "click", "id": view["id"], "time": time} for view in views[::5]]


class Pipeline:
    def __init__(self, posterity, name, brokers, database_url):
        self.posterity, self.name, self.topic, self.database_url = posterity, name, f"{name}-events", database_url
        self.connection = Connection(brokers)
        self.configure()
        self.admin(topics.create, self.topic, 2)

    def configure(self, settings="", metric='window = "1h"', name=None, file="posterity.toml"):
        text = CONFIG.format(name=name or self.name, topic=self.topic, settings=settings, metric=metric)
        (self.posterity.folder / file).write_text(text)
        return load_config(self.posterity.folder / file)

    def admin(self, call, *args):
        async def ask():
            async with self.connection.admin() as admin:
                return await call(admin, *args)

        return asyncio.run(ask())

    def add_partition(self):
        self.admin(lambda admin: admin.create_partitions({self.topic: NewPartitions(3)}))
        eventually(lambda: self.admin(topics.describe, [self.topic])[self.topic].partitions == 3)

    def send(self, events, partition=0):
        async def produce():
            async with self.connection.producer(linger_ms=20) as producer:
                await asyncio.gather(
                    *[await producer.send(self.topic, as_bytes(e), partition=partition) for e in events]
                )

        asyncio.run(produce())

    def file(self, events, name="events.jsonl"):
        (self.posterity.folder / name).write_bytes(b"\n".join(map(as_bytes, events)))
        return f"{self.topic}={name}"

    def sql(self, query):
        with psycopg.connect(self.database_url) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else None

    def trials(self, name=None):
        try:
            return self.sql(f"SELECT coalesce(sum(n), 0) FROM {name or self.name}.ctr")[0][0]
        except psycopg.errors.UndefinedTable:
            return 0

    def status(self, *args):
        return json.loads(self.posterity("status", "--format", "json", *args).stdout)

    def refusal(self, *args, **options):
        """The last line of a command that must fail cleanly."""
        done = self.posterity(*args, check=False, **options)
        assert done.returncode == 2, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr.splitlines()[-1]
