"""What `posterity publish` does, once its arguments are parsed."""

import asyncio
from argparse import Namespace
from collections.abc import Mapping, Sequence

from posterity.cli.connections import kafka_of
from posterity.cli.output import note, progress, warn
from posterity.config.load import load_config
from posterity.errors import ConfigError, InputError, PosterityError
from posterity.events.files import as_messages, assign_paths, read_files
from posterity.events.files.paths import find_files
from posterity.ledger.layout import Layout
from posterity.stream.kafka.publish import Publisher, publishing


def run(args: Namespace) -> None:
    if args.partitions < 1:
        raise ConfigError("--partitions must be at least 1.")
    layout = Layout(load_config(args.config))
    asyncio.run(_publish(args, layout, assign_paths(layout.config, args.paths)))


async def _publish(args: Namespace, layout: Layout, paths: Mapping[str, Sequence[str]]) -> None:
    publisher = None
    try:
        async with publishing(kafka_of(args), args.compression, args.partitions) as publisher:
            for topic in paths:
                await _check(layout, topic, paths[topic])
            for topic in paths:
                await _send(publisher, layout, topic, paths[topic])
    except (PosterityError, asyncio.CancelledError):
        if publisher is not None and publisher.queued:
            warn(
                f"Up to {publisher.queued:,} records were sent before this. Without an id, each counts again if resent."
            )
        raise


async def _check(layout: Layout, topic: str, paths: Sequence[str]) -> None:
    if any(file.is_pipe for file in find_files(paths)):
        return
    batches, read, rejected, reason = read_files(layout, topic, paths), 0, 0, None
    with progress(f"Checking {topic}") as update:
        while batch := await asyncio.to_thread(next, batches, None):
            decoded = batch.decoded
            read += decoded.events.height + decoded.ignored.len()
            rejected += decoded.rejected.height
            reason = reason or decoded.rejected["reason"].mode().first()
            update(batch.bytes_done, batch.bytes_total)
    if rejected > read:
        raise InputError(f'Nothing was sent, since most records for "{topic}" would be rejected: {reason!s}.')


async def _send(publisher: Publisher, layout: Layout, topic: str, paths: Sequence[str]) -> None:
    batches, sent, rejected = as_messages(layout, topic, paths), 0, 0
    with progress(f"Publishing {topic}") as update:
        while messages := await asyncio.to_thread(next, batches, None):
            await publisher.send(topic, messages.values)
            sent, rejected = sent + len(messages.values), rejected + messages.rejected
            update(messages.bytes_done, messages.bytes_total or None)
        await publisher.create(topic)
        await publisher.flush()
    note(f'{sent:,} records went to the topic "{topic}".')
    if rejected:
        warn(f"{rejected:,} of them cannot be read, and will be rejected: posterity preview shows why.")
