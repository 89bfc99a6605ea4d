"""All that reaches inside aiokafka, which is pinned for the purpose."""

import asyncio
import struct
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, repeat
from typing import Any

import aiokafka.client
import aiokafka.conn
import aiokafka.consumer.fetcher
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.client import AIOKafkaClient
from aiokafka.codec import lz4_encode
from aiokafka.consumer.fetcher import FetchResult, OffsetResetStrategy
from aiokafka.errors import (
    ConsumerStoppedError,
    CorruptRecordException,
    KafkaError,
    NoOffsetForPartitionError,
    ProducerClosed,
    UnsupportedForMessageFormatError,
)
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import DefaultRecordBatch
from aiokafka.record.memory_records import MemoryRecords

_LENGTH_AND_COUNT = struct.Struct(">8xi45xi")  # of a record batch's header


def adapt_aiokafka() -> None:
    """Changes for every client of the process, Faust's included."""
    # Asking about a topic would create it, so that a mistyped or deleted topic passed for an empty one.
    aiokafka.client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)
    aiokafka.consumer.fetcher.MemoryRecords = _Batches
    # A response would stop and restart the socket's reading at every 128 KiB.
    aiokafka.conn.READER_LIMIT = 64 << 20
    # aiokafka asks for the high-compression variant of LZ4, which is several times slower.
    vars(sys.modules[DefaultRecordBatch.__module__])["lz4_encode"] = partial(lz4_encode, level=0)


def client_of(admin: AIOKafkaAdminClient) -> AIOKafkaClient:
    return admin._client


async def close(client: AIOKafkaConsumer | AIOKafkaProducer | AIOKafkaAdminClient, timeout_s: float) -> None:
    """In a task of its own: in an outage, stopping may never end, or may raise a CancelledError that nobody sent."""
    is_producer = isinstance(client, AIOKafkaProducer)

    async def stop() -> None:
        with suppress(KafkaError, asyncio.CancelledError):
            await (client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop())
        await (client.client if is_producer else client._client).close()

    _, unfinished = await asyncio.wait([asyncio.create_task(stop())], timeout=timeout_s)
    if unfinished and is_producer:
        client._sender.sender_task.cancel()  # or it would go on retrying
        client._message_accumulator.fail_all(ProducerClosed())


class _Batches:
    """aiokafka's reader of fetched bytes, which would hide how many records a batch holds."""

    def __init__(self, data: bytes) -> None:
        reader = MemoryRecords(data)
        self.has_next, self.next_batch, self.size_in_bytes = reader.has_next, reader.next_batch, reader.size_in_bytes
        self._data, self._at = data, 0

    def next_counted(self) -> tuple[Any, int]:
        batch = self.next_batch()
        if not isinstance(batch, DefaultRecordBatch):
            raise UnsupportedForMessageFormatError("records in the format of Kafka 0.10 or earlier cannot be read")
        length, records = _LENGTH_AND_COUNT.unpack_from(self._data, self._at)
        self._at += 12 + length
        return batch, records


class Fetched:
    """What a consumer holds of one partition. Iterating takes its committed batches, each with its count of records."""

    def __init__(self, consumer: AIOKafkaConsumer, place: TopicPartition, result: FetchResult) -> None:
        self.place = place
        self._fetcher = consumer._fetcher
        self._result = result
        self._state = result._partition_records
        self.position: int = self._state.next_fetch_offset
        """The offset after the last batch taken or passed over."""

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        batches = self._state._records
        while batches.has_next():
            batch, records = batches.next_counted()
            if not batch.validate_crc():
                raise CorruptRecordException(f"a batch of {self.place.topic}/{self.place.partition} fails its checksum")
            self.position = batch.next_offset
            if not batch.is_transactional or self._is_committed_data(batch):
                yield batch, records

    def settle(self) -> None:
        """Move the consumer's position past what was taken."""
        self._state.next_fetch_offset = self.position
        self._result._update_position()
        if not self._state._records.has_next():
            _release(self._fetcher, self.place)

    def _is_committed_data(self, batch: Any) -> bool:
        self._state._consume_aborted_up_to(batch.base_offset)
        if not batch.is_control_batch:
            return batch.producer_id not in self._state._aborted_producers
        if any(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in batch):
            self._state._aborted_producers.discard(batch.producer_id)
        return False


async def wait_for_fetched(consumer: AIOKafkaConsumer, timeout_s: float) -> list[Fetched]:
    """`getmany`, short of reading any record. So an error is raised before a position moves, and loses nothing."""
    if consumer._closed:
        raise ConsumerStoppedError
    subscription, fetcher, loop = consumer._subscription, consumer._fetcher, asyncio.get_running_loop()
    deadline = loop.time() + timeout_s
    await asyncio.sleep(0)  # a caller that never waits must not starve heartbeats and prefetching
    with subscription.fetch_context():
        while True:
            consumer._coordinator.check_errors()
            if fetcher.error_future.done():
                fetcher.error_future.result()
            ready = [] if subscription.reassignment_in_progress else _ready(consumer)
            if ready or loop.time() >= deadline:
                return ready
            waiter = fetcher._create_fetch_waiter()
            await asyncio.wait([waiter], timeout=deadline - loop.time())
            if not waiter.cancel():
                waiter.result()


def drop_prefetched(consumer: AIOKafkaConsumer) -> None:
    """No position moves, so the same records are fetched again, with any that have come since."""
    for place, result in list(consumer._fetcher._records.items()):
        if isinstance(result, FetchResult):
            _release(consumer._fetcher, place)


def _ready(consumer: AIOKafkaConsumer) -> list[Fetched]:
    fetcher, ready = consumer._fetcher, []
    for place, result in list(fetcher._records.items()):
        if isinstance(result, FetchResult) and result.check_assignment(place):
            ready.append(Fetched(consumer, place, result))
            continue
        _release(fetcher, place)
        if not isinstance(result, FetchResult) and consumer._subscription.is_assigned(place):
            if not isinstance(result._error, NoOffsetForPartitionError):
                raise result._error
            consumer._subscription.subscription.assignment.state_value(place).await_reset(OffsetResetStrategy.EARLIEST)
    return ready


def _release(fetcher: Any, place: TopicPartition) -> None:
    """Let the partition be fetched again.

    aiokafka's own reader, which never ran, is a cycle that would hold the fetched bytes until a garbage collection.
    """
    result = fetcher._records.pop(place)
    if (state := getattr(result, "_partition_records", None)) is not None:
        state._records_iterator.close()
    fetcher._notify(fetcher._wait_consume_future)


def filled_batch(producer: AIOKafkaProducer, values: Sequence[bytes | None], timestamp_ms: int) -> Any:
    """A batch for `send_batch`, filled without a Python call per record. The producer's batch size must allow it."""
    batch = producer.create_batch()
    deque(map(batch._builder.append, count(), repeat(timestamp_ms), repeat(None), values, repeat([])), maxlen=0)
    batch._relative_offset = len(values)
    batch.close()
    return batch
