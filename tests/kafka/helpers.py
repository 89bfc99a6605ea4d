import asyncio
import functools

from posterity.stream.kafka import topics
from posterity.stream.kafka.fetch import read_ranges


def asynchronous(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 120))

    return run


async def create(kafka, topic, partitions=1, configs=None):
    async with kafka.admin() as admin:
        return await topics.create(admin, topic, partitions, configs)


async def send(producer, topic, values, keys=None):
    """As one batch, to partition 0."""
    batch = producer.create_batch()
    for value, key in zip(values, keys or [None] * len(values), strict=True):
        assert batch.append(key=key, value=value, timestamp=None)
    await (await producer.send_batch(batch, topic, partition=0))


async def read_all(kafka, topic, needs=()):
    async with kafka.admin() as admin:
        ranges = await topics.offset_ranges(admin, [topic])
    return [records async for records in read_ranges(kafka, ranges, needs)]


def pairs(batches):
    return [pair for records in batches for pair in zip(records.offsets.tolist(), records.values, strict=True)]
