"""The first records of a Kafka topic, for the commands that only look."""

import asyncio
from collections.abc import Collection
from contextlib import aclosing
from typing import Any

from posterity.events.records import Records
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import read_ranges


def first_records(connection: Connection, topic: str, count: int, needs: Collection[Any] = ()) -> list[Records]:
    """About `count` records, from the start of each partition. No group is joined and no offset committed."""

    async def read() -> list[Records]:
        async with connection.admin() as admin:
            ranges = await topics.offset_ranges(admin, [topic])
        filled = {partition: (start, end) for partition, (start, end) in ranges.items() if end > start}
        share = max(100, count // max(1, len(filled)))
        first = {partition: (start, min(end, start + share)) for partition, (start, end) in filled.items()}
        async with aclosing(read_ranges(connection, first, needs)) as batches:
            return [records async for records in batches if len(records.values)]

    return sorted(asyncio.run(read()), key=lambda records: (records.partition, records.offsets[0]))
