"""Sending in bulk: whole batches, to each partition in turn."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from itertools import cycle

import numpy as np
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaTimeoutError, MessageSizeTooLargeError

from posterity.errors import InputError
from posterity.stream.kafka import topics
from posterity.stream.kafka.compression import CODECS
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.internals import filled_batch

_BATCH_BYTES = 500_000  # half of a broker's default limit, since compression can also enlarge
_RECORD_OVERHEAD_BYTES = 12
_UNACKNOWLEDGED_BATCHES = 8
_PATIENCE_S = 60


class Publisher:
    """Sends values without keys, stamped now: retention goes by the stamps, and would soon delete history otherwise."""

    def __init__(self, admin: AIOKafkaAdminClient, producer: AIOKafkaProducer, partitions: int) -> None:
        self._admin, self._producer, self._partitions = admin, producer, partitions
        self._turns: dict[str, Iterator[int]] = {}
        self._pending: deque[tuple[str, asyncio.Future[object]]] = deque()
        self.queued = 0
        """How many values may have reached Kafka."""

    async def create(self, topic: str) -> None:
        """Create the topic if it is missing. `send` does this too."""
        if topic not in self._turns:
            created = await topics.create(self._admin, topic, self._partitions)
            self._turns[topic] = cycle(range(created.partitions))

    async def send(self, topic: str, values: Sequence[bytes]) -> None:
        """Queue values. Returning does not mean that Kafka has them: `flush` does."""
        await self.create(topic)
        for some in _batches(values):
            if len(self._pending) >= _UNACKNOWLEDGED_BATCHES:
                await self._await_oldest()
            batch = filled_batch(self._producer, some, time.time_ns() // 1_000_000)
            self.queued += len(some)
            self._pending.append((topic, await self._queue(batch, topic, next(self._turns[topic]))))
            await asyncio.sleep(0)  # lets it leave while the next is being filled

    async def flush(self) -> None:
        while self._pending:
            await self._await_oldest()

    async def _queue(self, batch: object, topic: str, partition: int) -> asyncio.Future[object]:
        """A partition has room for one waiting batch. While its leader is away, the wait for that room times out."""
        while True:
            try:
                return await self._producer.send_batch(batch, topic, partition=partition)  # type: ignore[no-any-return]
            except KafkaTimeoutError:
                await self.flush()

    async def _await_oldest(self) -> None:
        topic, acknowledgement = self._pending.popleft()
        try:
            await asyncio.wait_for(acknowledgement, _PATIENCE_S)
        except TimeoutError:
            raise KafkaTimeoutError(f"nothing was acknowledged for {_PATIENCE_S} s") from None
        except MessageSizeTooLargeError:
            raise InputError(f'A batch of records is larger than max.message.bytes of the topic "{topic}".') from None

    def _abandon(self) -> None:
        for _, acknowledgement in self._pending:
            if not acknowledgement.cancel():
                acknowledgement.exception()


@asynccontextmanager
async def publishing(
    connection: Connection, compression: str = CODECS[0], partitions: int = 4
) -> AsyncIterator[Publisher]:
    """Leaving the block without an error means that every value is acknowledged. `partitions` is for new topics."""
    options = {"compression_type": None if compression == "none" else compression, "max_batch_size": 2**31 - 1}
    async with connection.admin() as admin, connection.producer(**options) as producer:
        publisher = Publisher(admin, producer, partitions)
        try:
            yield publisher
            await publisher.flush()
        finally:
            publisher._abandon()


def _batches(values: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    """Runs of at most a batch's bytes. A larger value goes alone."""
    ends = np.cumsum(np.fromiter(map(len, values), np.int64, len(values)) + _RECORD_OVERHEAD_BYTES)
    start = 0
    while start < len(values):
        stop = max(start + 1, int(np.searchsorted(ends, (ends[start - 1] if start else 0) + _BATCH_BYTES, "right")))
        yield values[start:stop]
        start = stop
