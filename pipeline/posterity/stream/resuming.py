"""Where intake goes on reading a source partition."""

from collections.abc import Mapping

from aiokafka import OffsetAndMetadata

from posterity.config import Config
from posterity.errors import InputError
from posterity.store.cursor import Cursor
from posterity.stream.internal import origin_of
from posterity.stream.kafka.topics import Topic
from posterity.stream.messages import foreign_topics


def stamp(config: Config, log_id: str, topic: Topic) -> str:
    """Committed with an offset, to say what the offset is good for."""
    return f"{log_id}/{config.fingerprint}/{topic.id}"


def resume_offset(
    config: Config,
    log_id: str,
    topic: Topic,
    partition: int,
    commit: OffsetAndMetadata | None,
    cursors: Mapping[int, Cursor],
    accept_loss: bool,
) -> int | None:
    """The commit; else, since Kafka expires commits, the marks in Postgres; else None, for the beginning."""
    ours = commit is not None and commit.metadata.startswith(f"{log_id}/")
    if commit is not None and commit.metadata == stamp(config, log_id, topic):
        return int(commit.offset)
    if commit is not None and ours and config.fingerprint not in commit.metadata:
        raise foreign_topics(config.name)
    places = [origin.split("/") for cursor in cursors.values() for origin in cursor.marks]
    generations = {generation for name, generation, _ in places if name == topic.name}
    if (ours or (generations and topic.id not in generations)) and not accept_loss:
        raise recreated(topic.name)
    marks = [cursor.marks.get(origin_of(topic, partition)) for cursor in cursors.values()]
    return None if None in marks else min(mark for mark in marks if mark is not None)


def recreated(topic: str) -> InputError:
    return InputError(
        f'The topic "{topic}" was recreated, and whatever was unread in the old one is gone: '
        "to go on from the start of the new one, start a worker with --accept-loss."
    )
