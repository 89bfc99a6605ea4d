"""Reading in bulk: values come straight from the fetched record batches, with no message object kept for any."""

import time
from collections.abc import AsyncGenerator, Collection, Mapping
from operator import attrgetter
from typing import Any

import numpy as np
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from posterity.errors import UnavailableError
from posterity.events.records import Records
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.failures import OffsetGoneError
from posterity.stream.kafka.internals import Fetched, wait_for_fetched

Place = tuple[str, int]
"""A topic and a partition. aiokafka's TopicPartition is one."""
Parts = Collection[str] | Collection[bool]
"""What to read besides values: some of "keys", "headers" and "timestamps", or a decoder's `needs`."""

_NO_END = 2**63 - 1
_STALL_S = 60
_READERS = {"keys": attrgetter("key"), "headers": attrgetter("headers"), "timestamps": attrgetter("timestamp")}


async def fetch(
    consumer: AIOKafkaConsumer,
    needs: Parts | Mapping[str, Parts] = (),
    max_records: int = 200_000,
    timeout_ms: float = 0,
    ends: Mapping[Place, int] | None = None,
) -> list[Records]:
    """The committed records that have arrived, at most one `Records` a partition, waiting only if there are none.

    `needs` is for every topic, or by topic. A producer's batch is never split, so the last may take the total past
    `max_records`. The consumer's positions move to each `next_offset`; a partition with no position and no committed
    offset starts at its beginning. Records from `ends` on are passed over. Cancelling, or an OffsetGoneError, loses
    nothing. After any other error, close the consumer.
    """
    try:
        ready = await wait_for_fetched(consumer, timeout_ms / 1000)
    except OffsetOutOfRangeError as error:
        (((topic, partition), offset),) = error.args[0].items()
        raise OffsetGoneError(topic, partition, offset) from None
    taken: list[Records] = []
    for fetched in ready:
        if max_records > 0:
            wanted = needs.get(fetched.place.topic, ()) if isinstance(needs, Mapping) else needs
            taken.append(_take(fetched, wanted, max_records, (ends or {}).get(fetched.place, _NO_END)))
            max_records -= len(taken[-1].values)
    return taken


async def read_ranges(
    connection: Connection,
    ranges: Mapping[Place, tuple[int, int]],
    needs: Parts | Mapping[str, Parts] = (),
    max_records: int = 200_000,
) -> AsyncGenerator[Records, None]:
    """Every committed record from each start up to each end, in order within a partition. No group is joined.

    A partition's last `Records` has its end as `next_offset`. To stop early, use `contextlib.aclosing`.
    """
    ends: dict[Place, int] = {TopicPartition(*place): end for place, (start, end) in ranges.items() if start < end}
    if not ends:
        return
    async with connection.consumer() as consumer:
        consumer.assign(list(ends))
        for place in ends:
            consumer.seek(place, ranges[place][0])
        progressed = time.monotonic()
        while ends:
            for records in await fetch(consumer, needs, max_records, 1000, ends):
                if records.next_offset == ends[place := TopicPartition(records.topic, records.partition)]:
                    consumer.pause(place)
                    del ends[place]
                yield records
                progressed = time.monotonic()
            if ends and time.monotonic() - progressed > _STALL_S:
                topic, partition = min(ends)
                raise UnavailableError(f'Kafka has sent nothing of "{topic}", partition {partition}, for {_STALL_S} s.')


def _take(fetched: Fetched, needs: Parts, max_records: int, end: int) -> Records:
    columns = _Columns(needs, fetched.position, end)
    for batch, count in fetched:
        columns.add(batch, count)
        if len(columns.values) >= max_records or fetched.position >= end:
            break
    fetched.settle()
    return columns.records(fetched.place.topic, fetched.place.partition, min(fetched.position, end))


class _Columns:
    """The records of some batches, from `start` up to `end`."""

    def __init__(self, needs: Parts, start: int, end: int) -> None:
        self.values: list[bytes | None] = []
        self._start, self._end = start, end
        self._runs: list[tuple[int, int]] = []
        self._extras: dict[str, list[Any]] = {need: [] for need in _READERS if getattr(needs, need, need in needs)}

    def add(self, batch: Any, count: int) -> None:
        """A batch with as many records as offsets holds them all, in order: only compaction leaves gaps."""
        first, after = batch.base_offset, batch.next_offset
        if not self._extras and self._start <= first and after <= self._end and count == after - first:
            self.values += [record.value for record in batch]
            self._runs.append((first, count))
        else:
            self._add_each([record for record in batch if self._start <= record.offset < self._end])

    def records(self, topic: str, partition: int, next_offset: int) -> Records:
        firsts, counts = np.array(self._runs, np.int64).reshape(-1, 2).T
        offsets = np.arange(len(self.values)) + np.repeat(firsts - (counts.cumsum() - counts), counts)
        timestamps = self._extras.get("timestamps")
        timestamps_ms = None if timestamps is None else np.array(timestamps, np.int64)
        keys, headers = self._extras.get("keys"), self._extras.get("headers")
        return Records(topic, partition, offsets, self.values, next_offset, timestamps_ms, keys, headers)

    def _add_each(self, records: list[Any]) -> None:
        self.values += [record.value for record in records]
        self._runs += [(record.offset, 1) for record in records]
        for need, column in self._extras.items():
            column += map(_READERS[need], records)
