"""Decoding the same impressions from each format of Kafka value, and publishing and fetching them with each codec."""

import asyncio
import time
import tomllib
import uuid
from collections.abc import Iterator
from statistics import median

import numpy as np

from benchmarks.harness.measure import median_seconds
from benchmarks.harness.results import Row, row
from devkit.kafka import Kafka
from posterity.config.load import parse_config
from posterity.events.decode import Decoder
from posterity.events.records import Records
from posterity.ledger.layout import Layout
from posterity.stream.kafka import topics
from posterity.stream.kafka.compression import CODECS
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import read_ranges
from posterity.stream.kafka.publish import publishing
from tests.kafka import ads
from tests.kafka.registry_server import RegistryServer
from tests.kafka.serializing import FORMATS, serialized

RECORDS = 2_000_000
_BATCH = 25_000
_LAYOUT = Layout(parse_config(tomllib.loads(ads.CONFIG.format(name="ads"))))


def run(scale: float, repeats: int = 3) -> Iterator[Row]:
    """One batch is repeated, since Confluent's serializers would take minutes over them all."""
    events, batches = ads.events(_BATCH)["impressions"], max(1, round(RECORDS * scale / _BATCH))
    with RegistryServer() as registry, Kafka(optimised=True) as cluster:
        values = {form: serialized(registry, form, "impressions", events) for form in FORMATS}
        plain, registered = (
            Connection(cluster.brokers),
            Connection(cluster.brokers, {"schema.registry.url": registry.url}),
        )
        expected = plain.decoder(_LAYOUT, "ads-impressions").records(_records(values["JSON"])).events
        for form in FORMATS:
            decoder = (plain if form == "JSON" else registered).decoder(_LAYOUT, "ads-impressions")
            assert decoder.records(_records(values[form])).events.equals(expected)
            damaged = [value[:-3] if row % 100 == 0 else value for row, value in enumerate(values[form])]
            for case, some in (("decode", values[form]), ("decode, 1% malformed", damaged)):
                yield row(case, form, _decoding_rate(decoder, _records(some), batches, repeats), "records/s")
        for codec in CODECS:
            trips = [asyncio.run(_round_trip(plain, codec, values["JSON"] * batches)) for _ in range(repeats)]
            for case, seconds in zip(("publish", "fetch"), zip(*trips, strict=True), strict=True):
                yield row(case, f"JSON, {codec}", batches * _BATCH / median(seconds), "records/s")


def _records(values: list[bytes]) -> Records:
    return Records("ads-impressions", 0, np.arange(len(values)), values, len(values))


def _decoding_rate(decoder: Decoder, records: Records, batches: int, repeats: int) -> float:
    def decode() -> None:
        for _ in range(batches):
            decoder.records(records)

    return batches * _BATCH / median_seconds(decode, repeats)


async def _round_trip(connection: Connection, codec: str, values: list[bytes]) -> tuple[float, float]:
    topic = uuid.uuid4().hex
    async with connection.admin() as admin:
        await topics.create(admin, topic, 4)
        started = time.perf_counter()
        async with publishing(connection, codec) as publisher:
            await publisher.send(topic, values)
        published = time.perf_counter()
        ranges = await topics.offset_ranges(admin, [topic])
        assert sum([len(records.values) async for records in read_ranges(connection, ranges)]) == len(values)
        fetched = time.perf_counter()
        await topics.delete(admin, [topic])
    return published - started, fetched - published
