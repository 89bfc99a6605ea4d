import asyncio
import gc
import random
import time

import confluent_kafka
import pytest
from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import PartitionRecords

from posterity.stream.kafka import topics
from posterity.stream.kafka.failures import OffsetGoneError
from posterity.stream.kafka.fetch import fetch, read_ranges
from posterity.stream.kafka.internals import drop_prefetched, wait_for_fetched
from tests.kafka.helpers import asynchronous, create, pairs, read_all, send

VALUES = [b"value %d" % number for number in range(30)]


async def fill(kafka, name):
    """Three batches of ten."""
    await create(kafka, name)
    async with kafka.producer() as producer:
        for start in (0, 10, 20):
            await send(producer, name, VALUES[start : start + 10])


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
@asynchronous
async def test_reads_every_codec_as_another_client_writes_it(kafka, brokers, name, codec):
    await create(kafka, name)
    values = [None, b"", b"a\nb", *(b"value %d" % number for number in range(5000))]
    settings = {"compression.type": codec, "batch.num.messages": 700, "enable.idempotence": True}
    producer = confluent_kafka.Producer({"bootstrap.servers": brokers} | settings)
    for value in values:
        producer.produce(name, value)
    assert producer.flush(30) == 0
    assert pairs(await read_all(kafka, name)) == list(enumerate(values))


@asynchronous
async def test_keys_headers_and_timestamps_come_only_when_needed(kafka, name):
    await create(kafka, name)
    now_ms = int(time.time() * 1000)
    async with kafka.producer() as producer:
        await producer.send_and_wait(name, b"a", b"key", timestamp_ms=now_ms, headers=[("h", b"1"), ("none", None)])
        await producer.send_and_wait(name, b"b", timestamp_ms=now_ms + 5)
    (whole,) = await read_all(kafka, name, {name: {"keys", "headers", "timestamps"}})
    assert whole.keys == [b"key", None]
    assert whole.headers == [[("h", b"1"), ("none", None)], []]
    assert whole.timestamps_ms.tolist() == [now_ms, now_ms + 5]
    (bare,) = await read_all(kafka, name)
    assert (bare.keys, bare.headers, bare.timestamps_ms) == (None, None, None)


@pytest.mark.parametrize(("start", "end"), [(0, 30), (3, 7), (5, 25), (10, 20), (29, 30), (8, 8)])
@asynchronous
async def test_a_range_is_cut_inside_batches(kafka, name, start, end):
    await fill(kafka, name)
    batches = [records async for records in read_ranges(kafka, {(name, 0): (start, end)}, max_records=4)]
    assert pairs(batches) == list(enumerate(VALUES))[start:end]
    assert [records.next_offset for records in batches[-1:]] == ([end] if start < end else [])


@asynchronous
async def test_a_group_starts_at_the_beginning_and_resumes_from_its_commit(kafka, name):
    await fill(kafka, name)
    async with kafka.consumer(name, group_id=name) as consumer:
        (first,) = await fetch(consumer, (), 15, 30_000)
        assert first.values == VALUES[:20]
        assert await consumer.position(TopicPartition(name, 0)) == first.next_offset == 20
        await consumer.commit()
        assert pairs(await fetch(consumer, (), 15, 30_000)) == list(enumerate(VALUES))[20:]
        assert await fetch(consumer, (), 15, 20) == []
    async with kafka.consumer(name, group_id=name) as consumer:
        assert pairs(await fetch(consumer, (), 100, 30_000)) == list(enumerate(VALUES))[20:]


@asynchronous
async def test_a_seek_discards_what_was_prefetched(kafka, name):
    await fill(kafka, name)
    async with kafka.consumer() as consumer:
        consumer.assign([place := TopicPartition(name, 0)])
        await fetch(consumer, (), 1, 30_000)
        consumer.seek(place, 4)
        assert pairs(await fetch(consumer, (), 100, 30_000)) == list(enumerate(VALUES))[4:]


@asynchronous
async def test_only_committed_records_of_interleaved_transactions_are_read(kafka, name):
    await create(kafka, name)
    chance, kept = random.Random(1), []
    async with kafka.producer(transactional_id=f"{name}-a") as a, kafka.producer(transactional_id=f"{name}-b") as b:
        for round_ in range(8):
            fates = {producer: chance.random() < 0.5 for producer in (a, b)}
            await asyncio.gather(a.begin_transaction(), b.begin_transaction())
            for turn, producer in enumerate((a, b, a)):
                await send(producer, name, values := [b"%d %d %d" % (round_, turn, item) for item in range(3)])
                kept += values if fates[producer] else []
            for producer, commits in fates.items():
                await (producer.commit_transaction() if commits else producer.abort_transaction())
    end = 8 * (9 + 2)
    assert 0 < len(kept) < 72
    for max_records in (1, 1000):
        batches = [records async for records in read_ranges(kafka, {(name, 0): (0, end)}, (), max_records)]
        assert [value for _, value in pairs(batches)] == kept
        assert batches[-1].next_offset == end
    from_midway = [records async for records in read_ranges(kafka, {(name, 0): (37, end)})]
    assert pairs(from_midway) == [pair for pair in pairs(batches) if pair[0] >= 37]


@asynchronous
async def test_a_fetch_of_nothing_but_an_abort_moves_the_position(kafka, name):
    await create(kafka, name)
    async with kafka.producer(transactional_id=name) as producer, kafka.admin() as admin:
        await producer.begin_transaction()
        await send(producer, name, VALUES)
        assert await topics.offset_ranges(admin, [name]) == {(name, 0): (0, 0)}
        await producer.abort_transaction()
    async with kafka.consumer(name) as consumer:
        (records,) = await fetch(consumer, (), 100, 30_000)
        assert (records.values, records.offsets.tolist(), records.next_offset) == ([], [], 31)
        assert await consumer.position(TopicPartition(name, 0)) == 31


@asynchronous
async def test_retention_passing_the_position_is_an_error_that_loses_nothing(kafka, name):
    await fill(kafka, name)
    await fill(kafka, whole := f"{name}-whole")
    async with kafka.admin() as admin, kafka.consumer() as consumer:
        await topics.trim(admin, name, 0, 12)
        consumer.assign(places := [TopicPartition(name, 0), TopicPartition(whole, 0)])
        for place in places:
            consumer.seek(place, 5)
        with pytest.raises(OffsetGoneError, match=f'Offset 5 .* "{name}"') as caught:
            await fetch(consumer, (), 100, 30_000)
        assert (caught.value.topic, caught.value.partition, caught.value.offset) == (name, 0, 5)
        consumer.seek(places[0], 12)
        read = {}
        while len(read) < 2:
            read |= {records.topic: records.values for records in await fetch(consumer, (), 100, 30_000)}
    assert read == {name: VALUES[12:], whole: VALUES[5:]}


@asynchronous
async def test_what_was_prefetched_and_dropped_comes_again_with_what_followed(kafka, name):
    await fill(kafka, name)
    async with kafka.consumer() as consumer, kafka.producer() as producer:
        consumer.assign([TopicPartition(name, 0)])
        first = await fetch(consumer, max_records=1, timeout_ms=30_000)
        assert await wait_for_fetched(consumer, 30)
        await send(producer, name, [b"later"])
        drop_prefetched(consumer)
        rest = await fetch(consumer, timeout_ms=30_000)
    assert pairs(first + rest) == list(enumerate([*VALUES, b"later"]))


@pytest.mark.parametrize("dropped", [False, True])
@asynchronous
async def test_fetched_bytes_are_freed_without_the_garbage_collector(kafka, name, dropped, request):
    await fill(kafka, name)
    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    async with kafka.consumer() as consumer:
        consumer.assign([TopicPartition(name, 0)])
        assert await wait_for_fetched(consumer, 30)
        drop_prefetched(consumer) if dropped else await fetch(consumer)
        assert not [each for each in gc.get_objects() if type(each) is PartitionRecords]
