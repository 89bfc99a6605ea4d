"""Folding what the Kafka topics hold."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace

import polars as pl

from posterity.config import Config
from posterity.errors import InputError
from posterity.events.records import Decoded, Records, at_rows
from posterity.ledger.layout import Layout
from posterity.ledger.moments import show_time
from posterity.ledger.timing import bucket_end, bucket_of
from posterity.replay.fold import Fold, Progress, Replayed
from posterity.replay.gathering import Gathering
from posterity.store.cursor import Cursor
from posterity.stream.blocks import Block
from posterity.stream.internal import origin_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import read_ranges


async def fold_topics(
    connection: Connection,
    config: Config,
    on_progress: Progress,
    *,
    whole_from_us: int | None = None,
    must_be_whole: bool = False,
    cursors: Mapping[int, Cursor] | None = None,
) -> Replayed:
    """All that the topics hold now or, with `cursors`, what each partition of the ledger had counted by then.

    If `must_be_whole`, retention must have cut nothing that belongs to the buckets from `whole_from_us` on.
    """
    layout = Layout(config)
    async with connection.admin() as admin:
        sources = await topics.describe(admin, config.topics)
        ranges = await topics.offset_ranges(admin, config.topics)
    cut = {place for place, (start, _) in ranges.items() if start and must_be_whole}
    if cut and whole_from_us is None:
        raise InputError(f'Retention has cut the topic "{min(cut)[0]}": name the first whole bucket with --since.')
    decoders = {topic: connection.decoder(layout, topic) for topic in config.topics}
    done = {place: start for place, (start, _) in ranges.items()}
    first, total = sum(done.values()), sum(end - start for start, end in ranges.values())
    reading = read_ranges(connection, ranges, {topic: each.needs for topic, each in decoders.items()})
    async with AsyncExitStack() as stack:
        fold = Fold(layout, stack.enter_context(Gathering(layout)))
        async for records in await stack.enter_async_context(aclosing(reading)):
            place, origin = (records.topic, records.partition), origin_of(sources[records.topic], records.partition)
            decoded = await asyncio.to_thread(decoders[records.topic].records, records)
            if place in cut and whole_from_us is not None and decoded.events.height:
                cut.remove(place)
                _check_whole(config, records.topic, decoded.events["time"], whole_from_us)
            if cursors is not None:
                decoded = _counted(layout, origin, records, decoded, cursors)
            fold.add(records.topic, decoded, origin, at_rows(records.offsets))
            done[place] = records.next_offset
            on_progress(sum(done.values()) - first, total)
        return fold.finish()


def _check_whole(config: Config, topic: str, times_us: pl.Series, since_us: int) -> None:
    """`times_us` are those of the oldest records left in a partition."""
    oldest_us = int(times_us.to_numpy().min())
    if oldest_us >= since_us:
        whole_us = pl.select(bucket_end(config, bucket_of(config, pl.lit(oldest_us, pl.Int64)))).item()
        raise InputError(
            f'Retention has cut the topic "{topic}" up to {show_time(config, oldest_us)}, '
            f"so --since must be {show_time(config, whole_us)} or later."
        )


def _counted(layout: Layout, origin: str, records: Records, decoded: Decoded, cursors: Mapping[int, Cursor]) -> Decoded:
    """Only the events that lie before the marks of the partition to which they go."""
    if all(cursor.marks.get(origin, 0) >= records.next_offset for cursor in cursors.values()):
        return decoded
    blocks = Block.of(layout, [({origin: records}, decoded)]).split(len(cursors))
    events = pl.concat(block.before(cursors[number].marks).events for number, block in enumerate(blocks))
    row = pl.Series("row", records.offsets.searchsorted(events["offset"].to_numpy()), pl.UInt32)
    return replace(decoded, events=events.select(*layout.schema, row), rejected=decoded.rejected.clear())
