"""Describing, creating, trimming and deleting topics. Each call rides out a change of leader, for a while."""

import asyncio
import base64
import functools
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.protocol.admin import DeleteGroupsRequest, DeleteRecordsRequest
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.offset import OffsetRequest

from posterity.errors import ConfigError, InputError
from posterity.stream.kafka.failures import MissingTopicError, is_passing, request_failure
from posterity.stream.kafka.internals import client_of
from posterity.stream.kafka.metadata import TopicsRequest

_PATIENCE_S = 30
_EARLIEST, _LATEST = -2, -1
_READ_COMMITTED = 1
_P = ParamSpec("_P")
_T = TypeVar("_T")


@dataclass(frozen=True)
class Topic:
    name: str
    id: str
    """As Kafka's tools print it. A topic that is deleted and created again has another."""
    leaders: tuple[int, ...]
    """The broker that leads each partition, or -1."""

    @property
    def partitions(self) -> int:
        return len(self.leaders)


def _patient(request: Callable[_P, Awaitable[_T]]) -> Callable[_P, Coroutine[Any, Any, _T]]:
    """Repeat a request while it fails in ways that pass, and then raise UnavailableError."""

    @functools.wraps(request)
    async def repeat(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        deadline, pause_s = time.monotonic() + _PATIENCE_S, 0.01
        while True:
            try:
                return await request(*args, **kwargs)
            except (errors.KafkaError, TimeoutError) as error:
                if not is_passing(error) or time.monotonic() > deadline:
                    raise request_failure(error) from error
            await asyncio.sleep(pause_s := min(1.5 * pause_s, 0.5))

    return repeat


@_patient
async def existing(admin: AIOKafkaAdminClient, names: Collection[str]) -> dict[str, Topic]:
    """Those of the topics that exist, in one request."""
    return await _ask(admin, names)


async def describe(admin: AIOKafkaAdminClient, names: Collection[str]) -> dict[str, Topic]:
    """The topics, in one request, or a MissingTopicError."""
    return _all_of(names, await existing(admin, names))


@_patient
async def offset_ranges(admin: AIOKafkaAdminClient, names: Collection[str]) -> dict[tuple[str, int], tuple[int, int]]:
    """Each partition's first offset and its end. An open transaction holds the end back until it is decided."""
    topics = _all_of(names, await _ask(admin, names)).values()
    starts, ends = await _offsets(admin, topics, _EARLIEST), await _offsets(admin, topics, _LATEST)
    return {place: (starts[place], max(starts[place], ends[place])) for place in sorted(starts)}


async def create(
    admin: AIOKafkaAdminClient, name: str, partitions: int, configs: Mapping[str, str] | None = None
) -> Topic:
    """The topic, created with the cluster's replication unless it exists. Every leader answers when this returns."""
    if not (found := await existing(admin, [name])):
        await _create(admin, NewTopic(name, partitions, -1, replica_assignments={}, topic_configs=dict(configs or {})))
    return found.get(name) or await _when_served(admin, name)


@_patient
async def delete(admin: AIOKafkaAdminClient, names: Collection[str]) -> None:
    """Delete those of the topics that exist."""
    for name, code in (await admin.delete_topics(list(names))).topic_error_codes:
        _check(code, name, errors.UnknownTopicOrPartitionError)
    if lingering := await _ask(admin, names):
        raise errors.StaleMetadata(*lingering)


@_patient
async def trim(admin: AIOKafkaAdminClient, name: str, partition: int, before: int) -> None:
    """Delete a partition's records below an offset."""
    leader = _all_of([name], await _ask(admin, [name]))[name].leaders[partition]
    answer = await client_of(admin).send(leader, DeleteRecordsRequest([(name, [(partition, before)])], 5000))
    _check(answer.to_object()["topics"][0]["partitions"][0]["error_code"], name)


@_patient
async def committed(admin: AIOKafkaAdminClient, group: str) -> dict[tuple[str, int], int]:
    """A consumer group's offsets: none for a group that does not exist."""
    answer = await client_of(admin).send(await admin.find_coordinator(group), OffsetFetchRequest(group, None))
    _check(answer.error_code, group)
    return {(name, part): offset for name, parts in answer.topics for part, offset, _, _ in parts if offset >= 0}


@_patient
async def delete_groups(admin: AIOKafkaAdminClient, groups: Collection[str]) -> None:
    """Delete those of the consumer groups that exist. One that has members is refused."""
    for group in groups:
        answer = await client_of(admin).send(await admin.find_coordinator(group), DeleteGroupsRequest([group]))
        ((_, code),) = answer.results
        if code == errors.NonEmptyGroup.errno:
            raise InputError(f'The consumer group "{group}" still has members: stop its workers first.')
        _check(code, group, errors.GroupIdNotFound)


async def _ask(admin: AIOKafkaAdminClient, names: Collection[str], node: int | None = None) -> dict[str, Topic]:
    client = client_of(admin)
    try:
        answer = await client.send(client.get_random_node() if node is None else node, TopicsRequest(list(names)))
    except NotImplementedError:
        raise ConfigError("This Kafka has no topic ids: version 2.8 or later is needed.") from None
    if any(client.cluster.broker_metadata(broker[0]) is None for broker in answer.brokers):
        await client.force_metadata_update()
    found = {}
    for code, name, uuid, _, partitions, *_ in answer.topics:
        if code != errors.UnknownTopicOrPartitionError.errno:
            _check(code, name)
            leaders = tuple(leader for _, leader in sorted(partition[1:3] for partition in partitions))
            found[name] = Topic(name, base64.urlsafe_b64encode(uuid).decode().rstrip("="), leaders)
    return found


async def _offsets(admin: AIOKafkaAdminClient, topics: Collection[Topic], moment: int) -> dict[tuple[str, int], int]:
    offsets = {}
    for leader in {leader for topic in topics for leader in topic.leaders}:
        led = [(t.name, [(part, moment) for part, node in enumerate(t.leaders) if node == leader]) for t in topics]
        answer = await client_of(admin).send(leader, OffsetRequest(-1, _READ_COMMITTED, led))
        for name, partitions in answer.topics:
            for partition, code, _, offset, *_ in partitions:
                _check(code, name)
                offsets[name, partition] = offset
    return offsets


@_patient
async def _create(admin: AIOKafkaAdminClient, topic: NewTopic) -> None:
    ((_, code, message),) = (await admin.create_topics([topic])).topic_errors
    _check(code, f"{topic.name} cannot be created: {message}", errors.TopicAlreadyExistsError)


@_patient
async def _when_served(admin: AIOKafkaAdminClient, name: str) -> Topic:
    """News of a topic reaches each broker in its own time."""
    client = client_of(admin)
    for broker in client.cluster.brokers():
        if await client.ready(broker.nodeId) and not await _ask(admin, [name], broker.nodeId):
            raise errors.LeaderNotAvailableError(name)
    topic = _all_of([name], await _ask(admin, [name]))[name]
    await _offsets(admin, [topic], _LATEST)
    return topic


def _all_of(names: Collection[str], found: dict[str, Topic]) -> dict[str, Topic]:
    for name in names:
        if name not in found:
            raise MissingTopicError(name)
    return found


def _check(code: int, subject: str, *harmless: type[errors.KafkaError]) -> None:
    """The admin client returns error codes rather than raising them."""
    if code and (error := errors.for_code(code)) not in harmless:
        raise error(subject)
