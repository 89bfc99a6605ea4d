"""The Faust app: an agent that receives blocks, and the table in which ledgers are checkpointed.

Faust assigns the partitions and recovers the table. Its offsets are never trusted: it skips and repeats messages
around restarts and rebalances, so whoever takes the blocks keeps offsets of their own.
"""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import faust

from posterity.config import Config
from posterity.errors import UnavailableError
from posterity.stream.checkpoint import keys_of
from posterity.stream.internal import names_of
from posterity.stream.kafka.connection import Connection
from posterity.stream.messages import MESSAGE_LIMIT, Logged

_WRITE_TIMEOUT_S = 30


class Listener(Protocol):
    def assigned(self, partitions: set[int]) -> None:
        """Every other partition is lost."""

    def recovered(self, table: Mapping[bytes, bytes]) -> None:
        """The table now holds the checkpoints of the assigned partitions."""

    async def received(self, partition: int, block: Logged) -> None:
        """May wait, to hold Faust back."""


class Agent:
    """Create it inside the event loop."""

    def __init__(self, connection: Connection, config: Config, folder: Path, listener: Listener) -> None:
        self._names, self._listener = names_of(config), listener
        self._partitions = config.partitions
        self._owned: set[int] = set()
        self._app: Any = faust.App(
            self._names.agent_group,
            **connection.faust_settings(),
            loop=asyncio.get_running_loop(),
            env={},  # else BROKER_URL and the like would override these
            web_enabled=False,  # else it serves its tables on every interface
            datadir=folder,
            topic_allow_declare=False,
            topic_disable_leader=True,
            topic_partitions=config.partitions,
            table_standby_replicas=0,
            stream_buffer_maxsize=8,
            stream_wait_empty=False,
            broker_session_timeout=6,
            broker_heartbeat_interval=0.5,
            broker_rebalance_timeout=10,
            broker_request_timeout=10,
            producer_request_timeout=10,
            consumer_max_fetch_size=MESSAGE_LIMIT,
        )
        raw: dict[str, Any] = {
            "key_type": bytes,
            "value_type": bytes,
            "key_serializer": "raw",
            "value_serializer": "raw",
        }
        changelog = self._app.topic(self._names.changelog, acks=False, allow_empty=True, maxsize=1024, **raw)
        self._table = self._app.Table(
            "ledgers",
            key_type=bytes,
            value_type=bytes,
            changelog_topic=changelog,
            recovery_buffer_size=16,
            on_recover=self._on_recovered,
        )
        self._app.agent(self._app.topic(self._names.blocks, **raw), name="fold")(self._receive)
        self._app.on_partitions_assigned.connect(self._on_assigned)

    @property
    def keys(self) -> list[bytes]:
        return list(self._table.data)

    @property
    def rebalancing(self) -> bool:
        return bool(self._app.rebalancing)

    async def run(self) -> None:
        """Raises when Faust stops, which it does by itself only after a fault."""
        await self._app.start()
        await self._app.wait_until_stopped()
        raise UnavailableError(f"Faust has stopped: {self._app.crash_reason!r}.")

    async def stop(self) -> None:
        await self._app.stop()

    async def write(self, partition: int, pages: Mapping[bytes, bytes]) -> None:
        """Returns once Kafka has acknowledged every page."""
        await self._send(partition, pages)
        if partition in self._owned:
            self._table.data.update(pages)

    async def delete(self, partition: int, keys: Iterable[bytes]) -> None:
        """The changelog is left ending in a record that compaction keeps, or recovery would wait for it for ever."""
        tombstones = dict.fromkeys(keys)
        await self._send(partition, tombstones | {b"end": b"-"})
        for key in tombstones:
            self._table.data.pop(key, None)

    async def _send(self, partition: int, values: Mapping[bytes, bytes | None]) -> None:
        sent = [self._table.send_changelog(partition, key, value, "raw", "raw") for key, value in values.items()]
        await asyncio.wait_for(asyncio.shield(asyncio.gather(*sent)), _WRITE_TIMEOUT_S)

    async def _receive(self, stream: Any) -> None:
        async for event in stream.events():
            message = event.message
            block = Logged(message.offset, round(message.timestamp * 1000), message.value)
            await self._listener.received(message.partition, block)

    async def _on_assigned(self, app: Any, assigned: Iterable[Any], **_: Any) -> None:
        """Keys go now rather than on revocation, since those of a partition that is kept would never come back."""
        self._owned = {place.partition for place in assigned if place.topic == self._names.blocks}
        for lost in set(range(self._partitions)) - self._owned:
            for key in keys_of(lost, self.keys):
                del self._table.data[key]
        self._listener.assigned(self._owned)

    async def _on_recovered(self) -> None:
        if not self._app.tables.recovery.signal_recovery_start.is_set():
            self._listener.recovered(dict(self._table.data.items()))
