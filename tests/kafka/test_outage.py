"""One broker of the tests' own, which goes away."""

import asyncio
import time

import pytest

from devkit.kafka import Kafka
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import fetch
from posterity.stream.kafka.publish import publishing
from tests.kafka.helpers import asynchronous, create, pairs, read_all


@pytest.fixture(scope="module")
def own_cluster():
    with Kafka() as cluster:
        yield cluster


@pytest.fixture
def cluster(own_cluster):
    own_cluster.start()
    return own_cluster


@asynchronous
async def test_publishing_and_asking_ride_out_a_crash(cluster, name):
    kafka, values = Connection(cluster.brokers), [b"%0100d" % number for number in range(100_000)]
    async with publishing(kafka, partitions=2) as publisher, kafka.admin() as admin:
        await publisher.send(name, values[:50_000])
        cluster.kill()
        sending = publisher.send(name, values[50_000:])
        await asyncio.gather(sending, topics.offset_ranges(admin, [name]), asyncio.to_thread(cluster.start))
    assert sorted(value for _, value in pairs(await read_all(kafka, name))) == values


@asynchronous
async def test_clients_close_in_an_outage_and_leave_nothing_running(cluster, name, monkeypatch):
    monkeypatch.setattr("posterity.stream.kafka.connection._CLOSE_TIMEOUT_S", 0.5)
    await create(kafka := Connection(cluster.brokers), name)
    before = asyncio.all_tasks()
    async with (
        kafka.producer() as producer,
        kafka.consumer(name) as alone,
        kafka.consumer(name, group_id=name) as member,
    ):
        await producer.send_and_wait(name, b"x")
        for consumer in (alone, member):
            assert pairs(await fetch(consumer, (), 1, 30_000)) == [(0, b"x")]
        cluster.kill()
        await producer.send(name, b"never acknowledged")
        assert await fetch(alone, (), 1, 300) == []
    deadline = time.monotonic() + 20
    while left := asyncio.all_tasks() - before:
        assert time.monotonic() < deadline, left
        await asyncio.sleep(0.1)
