"""From Kafka's side of things through `run --drain` to the digest."""

import asyncio
import json
import tomllib
from functools import cache

import polars as pl
import pytest

from posterity.config.load import parse_config
from posterity.replay.fold import replay_frames
from posterity.stream.kafka.compression import CODECS
from posterity.stream.kafka.publish import publishing
from tests.kafka import ads
from tests.kafka.helpers import create, send
from tests.kafka.registry_server import RegistryServer
from tests.kafka.serializing import FORMATS, serialized
from tests.support.waiting import eventually

EVENTS = ads.events(1000)
TOTAL = sum(map(len, EVENTS.values()))


@pytest.fixture(autouse=True)
def config(tmp_path, name):
    (tmp_path / "posterity.toml").write_text(ads.CONFIG.format(name=name))


@cache
def digest():
    frames = {f"ads-{topic}": pl.DataFrame(events, infer_schema_length=None) for topic, events in EVENTS.items()}
    return replay_frames(parse_config(tomllib.loads(ads.CONFIG.format(name="ads"))), frames).digest


def status(posterity):
    return json.loads(posterity("status", "--format", "json").stdout)


def assert_exact(posterity):
    found = status(posterity)
    assert found["digest"] == digest()
    assert found["records"] == {"accepted": TOTAL, "duplicate": 0, "ignored": 0, "rejected": 0, "late": 0}


async def publish(kafka, name, registry, forms, codecs=("zstd",)):
    """Deals the events among the formats and codecs."""
    ways = [(form, codec) for form in forms for codec in codecs]
    for number, (form, codec) in enumerate(ways):
        async with publishing(kafka, codec, partitions=2) as publisher:
            for topic, events in EVENTS.items():
                await publisher.send(f"{name}-{topic}", serialized(registry, form, topic, events[number :: len(ways)]))


@pytest.mark.parametrize("form", FORMATS)
def test_each_format_replays_to_one_digest(posterity, kafka, name, registry, form):
    asyncio.run(publish(kafka, name, registry, [form]))
    assert digest() in posterity("replay", "--registry-url", registry.url).stdout


def test_a_worker_reads_every_format_and_codec_and_waits_for_the_registry(
    posterity, kafka, database_url, name, registry
):
    for topic in EVENTS:
        asyncio.run(create(kafka, f"{name}-{topic}", 2))
    with RegistryServer() as replica:
        replica.schemas, replica.subjects, replica.failure = registry.schemas, registry.subjects, (503, b"away")
        worker = posterity.start("run", env={"POSTERITY_REGISTRY_URL": replica.url})
        eventually(lambda: "recovered" in worker.output)
        asyncio.run(publish(kafka, name, registry, FORMATS, CODECS))
        eventually(lambda: "Schema Registry" in worker.output)
        replica.failure = None
        eventually(lambda: status(posterity)["lag"] == 0)
    assert_exact(posterity)


def test_a_worker_counts_no_aborted_transaction(posterity, kafka, database_url, name):
    async def write():
        async with kafka.producer(transactional_id=name, max_batch_size=900_000) as producer:
            for topic, events in EVENTS.items():
                await create(kafka, f"{name}-{topic}")
                aborted = (ads.events(50, seed=1)[topic], producer.abort_transaction)
                for some, end in (aborted, (events, producer.commit_transaction), aborted):
                    await producer.begin_transaction()
                    await send(producer, f"{name}-{topic}", serialized(None, "JSON", topic, some))
                    await end()

    asyncio.run(write())
    posterity("run", "--drain")
    assert_exact(posterity)
    assert "equal" in posterity("verify").stdout
