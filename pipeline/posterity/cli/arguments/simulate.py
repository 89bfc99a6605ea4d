"""Make ad traffic with known true rates: impressions, and the clicks, purchases and refunds that follow them, with
popular and rare ads, delays, early outcomes and duplicates. The same options give the same events, unless --rate
paces them by the clock. The events are always those of schemas/ and examples/ads: a config gives only the topics."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from posterity.cli.arguments.shared import add_kafka_options
from posterity.config.base import SECOND_US, duration_us
from posterity.events.simulation.scenario import Scenario

_START, _SPAN = "2026-01-01", "7d"


def configure(parser: ArgumentParser) -> None:
    to = parser.add_argument_group("where to").add_argument
    to("--out", type=Path, metavar="FOLDER", help="write impressions.FORMAT and outcomes.FORMAT there")
    to("--format", choices=("jsonl", "csv", "parquet"), default="jsonl", help="of those files; default: jsonl")
    to("--kafka", action="store_true", help="send the events to Kafka, creating the topics if needed")
    to("--topics", nargs=2, metavar=("IMPRESSIONS", "OUTCOMES"), help="default: the config's, if there is one")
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


def default_period() -> tuple[int, int]:
    """The start and the span, in microseconds."""
    return _moment(_START), _duration(_SPAN)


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
