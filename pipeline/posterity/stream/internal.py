"""A pipeline's own topics and consumer groups."""

from typing import Any, NamedTuple

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.messages import MESSAGE_LIMIT

_BLOCK_SETTINGS = {
    "cleanup.policy": "delete",
    "retention.ms": "-1",  # workers trim it; time-based retention would eat it in an outage
    "retention.bytes": "-1",
    "segment.bytes": str(256 << 20),
    "message.timestamp.type": "LogAppendTime",
    "max.message.bytes": str(MESSAGE_LIMIT + 100_000),
}
_CHANGELOG_SETTINGS = {
    "cleanup.policy": "compact",
    "segment.bytes": str(16 << 20),  # only whole segments are compacted
    "segment.ms": "600000",
    "min.cleanable.dirty.ratio": "0.1",
    "delete.retention.ms": "3600000",
}


class Names(NamedTuple):
    blocks: str
    changelog: str
    intake_group: str
    agent_group: str


def names_of(config: Config) -> Names:
    return Names(*(f"{config.name}-{part}" for part in ("blocks", "ledgers-changelog", "intake", "agent")))


def origin_of(topic: topics.Topic, partition: int) -> str:
    """A source partition's name in marks. It holds the topic's id, since a recreated topic's offsets start again."""
    return f"{topic.name}/{topic.id}/{partition}"


async def create_internal(admin: Any, config: Config) -> str:
    """Make sure of both topics. Returns the block topic's id."""
    names = names_of(config)
    if taken := {names.blocks, names.changelog} & set(config.topics):
        raise ConfigError(f'The topic "{taken.pop()}" is one of this pipeline\'s own: change its name.')
    blocks = await topics.create(admin, names.blocks, config.partitions, _BLOCK_SETTINGS)
    changelog = await topics.create(admin, names.changelog, config.partitions, _CHANGELOG_SETTINGS)
    for topic in (blocks, changelog):
        if topic.partitions != config.partitions:
            raise ConfigError(
                f'The topic "{topic.name}" has {topic.partitions} partitions, but the config has '
                f"partitions = {config.partitions}: a pipeline keeps the number that it began with."
            )
    return blocks.id


async def delete_internal(connection: Connection, config: Config) -> None:
    """Refused, with nothing deleted, while a worker runs."""
    names = names_of(config)
    async with connection.admin() as admin:
        await topics.delete_groups(admin, [names.agent_group, names.intake_group])
        await topics.delete(admin, [names.blocks, names.changelog])
