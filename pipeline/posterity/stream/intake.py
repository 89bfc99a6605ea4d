"""Intake: users' topics in, blocks out.

A round has four steps. A crash before the last repeats the round, and the marks make the repeat vanish.

1. Fetch and decode.
2. Check that the topics are still the ones whose offsets these are.
3. Send a block to every partition, and await every acknowledgement.
4. Commit.
"""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from aiokafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from posterity.config import Config
from posterity.errors import InputError, UnavailableError
from posterity.events.records import Records, joined
from posterity.ledger.layout import Layout
from posterity.store.cursor import Cursor
from posterity.stream.blocks import Block
from posterity.stream.internal import names_of, origin_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.failures import OffsetGoneError
from posterity.stream.kafka.fetch import fetch
from posterity.stream.kafka.internals import drop_prefetched
from posterity.stream.messages import MESSAGE_LIMIT, encode
from posterity.stream.resuming import recreated, resume_offset, stamp

ROUND_RECORDS = 80_000
_SHORTEST_ROUND_S = 0.2
_REFETCH_S = 0.06
_BACKLOG_RECORDS = 50_000

log = logging.getLogger(__name__)


class Orders(NamedTuple):
    config: Config
    log_id: str
    sources: Mapping[str, topics.Topic]
    cursors: Mapping[int, Cursor]
    """As Postgres held them when the worker started."""
    accept_loss: bool


async def run_intake(connection: Connection, orders: Orders) -> None:
    """Until cancelled. An outage starts it again from its commits, with new clients."""
    layout = Layout(orders.config)
    group = {"group_id": names_of(orders.config).intake_group, "session_timeout_ms": 6000, "heartbeat_interval_ms": 500}
    while True:
        try:
            async with (
                connection.admin() as admin,
                connection.producer(max_request_size=MESSAGE_LIMIT + 50_000) as producer,
                connection.consumer(**group) as consumer,
            ):
                await _Intake(connection, orders, layout, admin, consumer, producer).run()
        except UnavailableError as error:
            log.warning("intake is waiting: %s", error)
            await asyncio.sleep(1)


class _Intake(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self, connection: Connection, orders: Orders, layout: Layout, admin: Any, consumer: Any, producer: Any
    ) -> None:
        self._orders, self._layout, self._names = orders, layout, names_of(orders.config)
        self._admin, self._consumer, self._producer = admin, consumer, producer
        self._decoders = {topic: connection.decoder(layout, topic) for topic in orders.sources}
        self._stamps = {name: stamp(orders.config, orders.log_id, topic) for name, topic in orders.sources.items()}
        self._unplaced: list[TopicPartition] = []

    def on_partitions_revoked(self, revoked: Sequence[TopicPartition]) -> None:
        self._unplaced = []

    def on_partitions_assigned(self, assigned: Sequence[TopicPartition]) -> None:
        """aiokafka swallows a listener's exceptions, so the work is left to `_place`."""
        self._consumer.pause(*assigned)
        self._unplaced = list(assigned)

    async def run(self) -> None:
        self._consumer.subscribe(list(self._orders.sources), listener=self)
        needs = {topic: decoder.needs for topic, decoder in self._decoders.items()}
        while True:
            began = time.monotonic()
            try:
                fetched = await self._place() or await fetch(self._consumer, needs, ROUND_RECORDS, 200)
            except OffsetGoneError as error:
                await self._pass_over(error)
                continue
            if fetched and not await self._round(fetched):
                await self._pause(began + _SHORTEST_ROUND_S)

    async def _pause(self, until: float) -> None:
        """What was prefetched at the start of a pause would leave out all that came during it, so ask again."""
        await asyncio.sleep(until - _REFETCH_S - time.monotonic())
        drop_prefetched(self._consumer)
        await asyncio.sleep(_REFETCH_S)

    async def _round(self, fetched: Sequence[Records]) -> bool:
        """Returns whether much more is waiting."""
        backlog = sum(map(self._waiting, fetched)) > _BACKLOG_RECORDS
        rounds = await asyncio.to_thread(lambda: self._encode(self._decode(fetched), backlog))
        await self._check_topics()
        for values in rounds:
            sent = [await self._producer.send(self._names.blocks, value, partition=p) for p, value in enumerate(values)]
            await asyncio.gather(*sent)
        offsets = {
            TopicPartition(r.topic, r.partition): OffsetAndMetadata(r.next_offset, self._stamps[r.topic])
            for r in fetched
        }
        with suppress(CommitFailedError, IllegalStateError):  # the new owner repeats the round
            await self._consumer.commit(offsets)
        return backlog

    def _decode(self, fetched: Sequence[Records]) -> Block:
        """A topic at a time, since a call to the decoder costs as much as some thousands of records."""
        parts = []
        for topic, decoder in self._decoders.items():
            if batches := {origin_of(self._topic(r), r.partition): r for r in fetched if r.topic == topic}:
                parts.append((batches, decoder.records(joined(list(batches.values())))))
        return Block.of(self._layout, parts)

    def _encode(self, block: Block, backlog: bool) -> list[list[bytes]]:
        """A message for each partition; in several rounds, if one would pass the message limit."""
        values = [encode(self._layout, part, backlog) for part in block.split(self._layout.config.partitions)]
        if max(map(len, values)) <= MESSAGE_LIMIT:
            return [values]
        if (halves := block.halves()) is None:
            raise InputError(f"One record of {', '.join(block.marks)} makes more than {MESSAGE_LIMIT} bytes of events.")
        return [values for half in halves for values in self._encode(half, backlog)]

    async def _place(self) -> list[Records]:
        """Seek newly assigned partitions. Returns an empty round for them, which tells every partition their marks."""
        if not (places := self._unplaced):
            return []
        commits = await self._admin.list_consumer_group_offsets(self._names.intake_group)
        ranges = await topics.offset_ranges(self._admin, list(self._orders.sources))
        if places is not self._unplaced or not ranges.keys() >= set(places):
            return []
        config, log_id, sources, cursors, accept_loss = self._orders
        empty = []
        for place in places:
            known = (sources[place.topic], place.partition, commits.get(place), cursors, accept_loss)
            offset = resume_offset(config, log_id, *known)
            offset = ranges[place][0] if offset is None else offset
            self._consumer.seek(place, offset)
            empty.append(Records(place.topic, place.partition, np.empty(0, np.int64), [], offset))
        self._consumer.resume(*places)
        self._unplaced = []
        return empty

    async def _pass_over(self, gone: OffsetGoneError) -> None:
        await self._check_topics()
        start, _ = (await topics.offset_ranges(self._admin, [gone.topic]))[gone.topic, gone.partition]
        where = f'partition {gone.partition} of the topic "{gone.topic}"'
        if gone.offset >= start:
            raise InputError(
                f"Kafka has lost records of {where} that were already counted, and will reuse their offsets: "
                "start the pipeline under a new name."
            )
        lost = f"retention deleted offsets {gone.offset} to {start - 1} of {where} before they were read"
        if not self._orders.accept_loss:
            raise InputError(f"Kafka's {lost}: to go on without them, start a worker with --accept-loss.")
        log.warning("going on, though %s", lost)
        with suppress(IllegalStateError):  # no longer assigned
            self._consumer.seek(TopicPartition(gone.topic, gone.partition), start)

    async def _check_topics(self) -> None:
        """A consumer would read on in silence through a recreated topic."""
        found = await topics.describe(self._admin, [*self._orders.sources, self._names.blocks])
        if found[self._names.blocks].id != self._orders.log_id:
            raise InputError(f'The topic "{self._names.blocks}" was recreated under a running worker.')
        for name, topic in self._orders.sources.items():
            if found[name].id != topic.id:
                raise recreated(name)

    def _waiting(self, records: Records) -> int:
        with suppress(AssertionError, KafkaError):  # no longer assigned
            end = self._consumer.highwater(TopicPartition(records.topic, records.partition))
            return int(end or 0) - records.next_offset if records.values else 0
        return 0

    def _topic(self, records: Records) -> topics.Topic:
        return self._orders.sources[records.topic]
