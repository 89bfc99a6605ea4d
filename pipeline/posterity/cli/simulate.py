"""What `posterity simulate` does, once its arguments are parsed."""

import math
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from posterity.cli.arguments.shared import DEFAULT_CONFIG
from posterity.cli.arguments.simulate import default_period
from posterity.cli.connections import kafka_of
from posterity.cli.output import note, progress
from posterity.config import load_config
from posterity.config.base import SECOND_US
from posterity.errors import ConfigError, InputError
from posterity.events.simulation.files import EventFile
from posterity.events.simulation.render import as_json
from posterity.events.simulation.scenario import Scenario
from posterity.events.simulation.traffic import Batch, Traffic
from posterity.events.simulation.world import World

_IMPRESSIONS = 100_000
_TICK_S = 0.05


def run(args: Namespace) -> None:
    _complete(args)
    paths = [args.out / f"{name}.{args.format}" for name in Batch._fields] if args.out else []
    for path in filter(None, [*paths, args.truth]):
        if path.is_file() and not args.overwrite:
            raise InputError(f"{path} exists already: choose another place, or pass --overwrite.")
    world = World(_scenario(args))
    if args.truth:
        args.truth.parent.mkdir(parents=True, exist_ok=True)
        world.truth().write_csv(args.truth)
    if args.out or args.kafka:
        counts = _deliver(args, world, paths)
        places = [*map(str, paths), *(f'topic "{topic}"' for topic in args.topics)]
        note(f"{counts['impressions']:,} impressions and {counts['outcomes']:,} outcomes went to {', '.join(places)}.")


def _complete(args: Namespace) -> None:
    """Check the options against each other, and fill in the defaults that depend on others."""
    if not (args.out or args.kafka or args.truth):
        raise ConfigError("Say where the events go: --out FOLDER, --kafka, or both.")
    if args.rate and (args.start is not None or args.span is not None):
        raise ConfigError("--rate starts now and follows the clock, so it takes neither --start nor --span.")
    start, span = default_period()
    args.start = start if args.start is None else args.start
    args.span = span if args.span is None else args.span
    args.impressions = args.impressions or (None if args.rate else _IMPRESSIONS)
    args.topics = (args.topics or _topics(args.config)) if args.kafka else []


def _topics(path: str) -> list[str]:
    """Those of the config's impressions and first outcome."""
    if path == DEFAULT_CONFIG and not Path(path).exists():
        return ["impressions", "outcomes"]
    config = load_config(path)
    if not config.outcomes:
        raise ConfigError(f"{path} has no outcome, so name both topics with --topics.")
    return [config.impressions.topic, next(iter(config.outcomes.values())).topic]


def _scenario(args: Namespace) -> Scenario:
    return Scenario(**{field: getattr(args, field.removesuffix("_us")) for field in Scenario.__dataclass_fields__})


def _deliver(args: Namespace, world: World, paths: list[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()

    def filed() -> Iterator[Batch]:
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context(EventFile(path)) for path in paths]
        for batch in _live(args, world) if args.rate else _history(args, world):
            for file, events in zip(files, batch, strict=False):
                file.write(events)
            counts.update(impressions=len(batch.impressions), outcomes=len(batch.outcomes))
            update(counts["impressions"], args.impressions)
            yield batch

    with ExitStack() as stack, progress("Simulating") as update:
        if args.kafka:
            _publish(args, filed())
        else:
            for _ in filed():
                pass
    return counts


def _history(args: Namespace, world: World) -> Iterator[Batch]:
    """A span that has only just ended lacks the outcomes that are still to come, as a real log would."""
    traffic = Traffic(world, args.start, args.span / args.impressions, epoch=args.epoch)
    now_us = time.time_ns() // 1000
    return traffic.history(args.impressions, now_us if args.start + args.span <= now_us else math.inf)


def _live(args: Namespace, world: World) -> Iterator[Batch]:
    """Ends with the last impression. What has not arrived by then never does."""
    limit = args.impressions or math.inf
    traffic = Traffic(world, time.time_ns() // 1000, SECOND_US / args.rate, epoch=args.epoch)
    while traffic.drawn < limit:
        now_ns = time.time_ns()
        yield traffic.until(now_ns // 1000, limit)
        time.sleep(max(0, _TICK_S - (time.time_ns() - now_ns) / 1e9))


def _publish(args: Namespace, batches: Iterator[Batch]) -> None:
    import asyncio

    from posterity.stream.kafka.publish import publishing

    def messages() -> list[list[bytes]] | None:
        batch = next(batches, None)
        return None if batch is None else [as_json(events).cast(pl.Binary).to_list() for events in batch]

    async def send() -> None:
        async with publishing(kafka_of(args)) as publisher:
            while values := await asyncio.to_thread(messages):
                for topic, some in zip(args.topics, values, strict=True):
                    await publisher.send(topic, some)

    asyncio.run(send())
