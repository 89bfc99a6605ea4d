"""Make ad traffic with known true rates: impressions, and the clicks, purchases and refunds that follow them, with
popular and rare ads, delays, early outcomes and duplicates. The same options give the same events, unless --rate
paces them by the clock. No config is read: the events are always those of schemas/ and examples/ads."""

import math
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from posterity.cli.connections import add_kafka_options, kafka_of
from posterity.cli.output import note, progress
from posterity.config.base import SECOND_US, duration_us
from posterity.errors import ConfigError, InputError
from posterity.events.simulation.files import EventFile
from posterity.events.simulation.render import as_json
from posterity.events.simulation.traffic import Batch, Traffic
from posterity.events.simulation.world import Scenario, World

_IMPRESSIONS = 100_000
_START, _SPAN = "2026-01-01", "7d"
_TICK_S = 0.05


def configure(parser: ArgumentParser) -> None:
    to = parser.add_argument_group("where to").add_argument
    to("--out", type=Path, metavar="FOLDER", help="write impressions.FORMAT and outcomes.FORMAT there")
    to("--format", choices=("jsonl", "csv", "parquet"), default="jsonl", help="of those files; default: jsonl")
    to("--kafka", action="store_true", help="send the events to Kafka, creating the topics if needed")
    to("--topics", nargs=2, default=Batch._fields, metavar=("IMPRESSIONS", "OUTCOMES"), help="other topic names")
    to("--truth", type=Path, metavar="FILE", help="write the true rates of each ad and placement, as CSV")
    to("--overwrite", action="store_true", help="replace files that exist")
    to("--epoch", action="store_true", help="write times as epoch milliseconds, not ISO 8601")

    when = parser.add_argument_group("how much, and when").add_argument
    when("-n", "--impressions", type=_whole(1, 10**12), metavar="N", help="default: 100000, or with --rate no end")
    when("--start", type=_moment, metavar="TIME", help=f"of the first impression; default: {_START} UTC")
    when("--span", type=_duration, metavar="DURATION", help=f"over which the impressions are spread; default: {_SPAN}")
    when("--rate", type=_number(1e-3, 1e7), metavar="N", help="N impressions a second from now, in real time")

    def truth(flag: str, kind: Callable[[str], float], default: object, meaning: str) -> None:
        metavar = "DURATION" if kind is _duration else "N"
        world.add_argument(flag, type=kind, default=default, metavar=metavar, help=f"{meaning}; default: %(default)s")

    world, usual, share = parser.add_argument_group("the truth"), Scenario(), _number(0, 1)
    truth("--seed", _whole(0, 2**53), usual.seed, "decides the true rates and the draws")
    truth("--ads", _whole(1, 10**7), usual.ads, "how many ads")
    truth("--zipf", _number(0, 10), usual.zipf, "an ad is shown in proportion to its rank to the power -N")
    truth("--click-rate", share, usual.click_rate, "clicks per impression, on average over the ads")
    truth("--purchase-rate", share, usual.purchase_rate, "purchases per click, likewise")
    truth("--refund-rate", share, usual.refund_rate, "refunds per purchase")
    truth("--click-delay", _duration, f"{usual.click_delay_us // 60_000_000}m", "the mean wait for a click")
    truth("--purchase-delay", _duration, f"{usual.purchase_delay_us // 3_600_000_000}h", "from click to purchase")
    truth("--duplicates", share, usual.duplicates, "the share of events that are delivered twice")
    truth("--early", share, usual.early, "the share of clicks that come before their impression")
    add_kafka_options(parser)


def run(args: Namespace) -> None:
    if not (args.out or args.kafka or args.truth):
        raise ConfigError("Say where the events go: --out FOLDER, --kafka, or both.")
    if args.rate and (args.start is not None or args.span is not None):
        raise ConfigError("--rate starts now and follows the clock, so it takes neither --start nor --span.")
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
        places = [*map(str, paths), *(f'topic "{topic}"' for topic in args.topics if args.kafka)]
        note(f"{counts['impressions']:,} impressions and {counts['outcomes']:,} outcomes went to {', '.join(places)}.")


def _scenario(args: Namespace) -> Scenario:
    return Scenario(**{field: getattr(args, field.removesuffix("_us")) for field in Scenario.__dataclass_fields__})


def _deliver(args: Namespace, world: World, paths: list[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    total = args.impressions or (None if args.rate else _IMPRESSIONS)

    def filed() -> Iterator[Batch]:
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context(EventFile(path)) for path in paths]
        for batch in _live(args, world) if args.rate else _history(args, world):
            for file, events in zip(files, batch, strict=False):
                file.write(events)
            counts.update(impressions=len(batch.impressions), outcomes=len(batch.outcomes))
            update(counts["impressions"], total)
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
    count, now_us = args.impressions or _IMPRESSIONS, time.time_ns() // 1000
    start_us = _moment(_START) if args.start is None else args.start
    span_us = _duration(_SPAN) if args.span is None else args.span
    traffic = Traffic(world, start_us, span_us / count, epoch=args.epoch)
    return traffic.history(count, now_us if start_us + span_us <= now_us else math.inf)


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


def _number(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise ArgumentTypeError(f"must be from {low:g} to {high:g}")
        return float(text)

    return number


def _whole(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if (value := _number(low, high)(text)) % 1:
            raise ArgumentTypeError("must be a whole number")
        return int(value)

    return number


def _duration(text: str) -> int:
    try:
        return duration_us(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _moment(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError("must be a date or time in ISO 8601, such as 2026-01-01") from None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * SECOND_US)
