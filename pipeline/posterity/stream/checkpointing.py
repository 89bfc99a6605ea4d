"""Taking checkpoints. There are three steps, and a crash after any of them leaves a complete one to recover from.

1. Write the pages, and await their acknowledgements.
2. Delete the pages of older checkpoints.
3. Trim the block topic, below the start of the new checkpoint's window.
"""

import asyncio
import logging
import uuid
from typing import Any
from weakref import WeakKeyDictionary

from aiokafka.errors import KafkaError

from posterity.errors import UnavailableError
from posterity.stream.agent import Agent
from posterity.stream.checkpoint import superseded
from posterity.stream.folding import Folding
from posterity.stream.kafka import topics
from posterity.stream.logs import fields
from posterity.stream.partition import Partition

log = logging.getLogger(__name__)


class Checkpointing:
    def __init__(self, folding: Folding, agent: Agent, admin: Any, block_topic: str) -> None:
        self._folding, self._agent, self._admin, self._block_topic = folding, agent, admin, block_topic
        self._offsets: WeakKeyDictionary[Partition, int] = WeakKeyDictionary()

    async def run(self, every_s: float) -> None:
        while True:
            await asyncio.sleep(every_s)
            await self.take()

    async def take(self) -> None:
        """Of each partition that has moved. One that fails is made good by the next."""
        for partition in list(self._folding.partitions.values()):
            if partition.offset > self._offsets.get(partition, partition.recovered_at):
                try:
                    await self._take(partition)
                except (KafkaError, UnavailableError, TimeoutError) as error:
                    log.warning("a checkpoint failed: %r", error, extra=fields(partition=partition.number))

    async def _take(self, partition: Partition) -> None:
        number = partition.number
        pages, offset, window_start = await self._folding.call(
            lambda: (partition.checkpoint().pages(number, uuid.uuid4().hex), partition.offset, partition.window_start)
        )
        await self._agent.write(number, pages)
        await self._agent.delete(number, superseded(number, self._agent.keys, pages))
        if window_start:
            await topics.trim(self._admin, self._block_topic, number, window_start)
        self._offsets[partition] = offset
