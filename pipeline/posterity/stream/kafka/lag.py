"""How far the stored ledger is behind the topics."""

import asyncio
from collections.abc import Mapping

from aiokafka.admin import AIOKafkaAdminClient

from posterity.config.pipeline import Config
from posterity.store.cursor import Cursor
from posterity.stream.internal import origin_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection


def lag(connection: Connection, config: Config, cursors: Mapping[int, Cursor]) -> dict[str, int]:
    """For each source topic, the offsets that it holds beyond what every partition of the ledger has stored."""

    async def ask() -> dict[str, int]:
        async with connection.admin() as admin:
            return await lag_of(admin, config, cursors)

    return asyncio.run(ask())


async def lag_of(admin: AIOKafkaAdminClient, config: Config, cursors: Mapping[int, Cursor]) -> dict[str, int]:
    described = await topics.describe(admin, config.topics)
    ranges = await topics.offset_ranges(admin, config.topics)
    behind = dict.fromkeys(config.topics, 0)
    for (topic, partition), (start, end) in ranges.items():
        source = origin_of(described[topic], partition)
        stored = min((cursor.marks.get(source, 0) for cursor in cursors.values()), default=0)
        behind[topic] += max(0, end - max(start, stored))
    return behind
