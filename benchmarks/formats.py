"""Decoding the same impressions from each format, and with 1% of them malformed. `--only` takes files and messages."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness.job import ONE_METRIC, Job
from benchmarks.harness.measure import chosen, median_seconds
from benchmarks.harness.results import Row, row
from devkit import DevkitError
from devkit.processes import Scratch
from posterity.config import load_config
from posterity.events.decode import Decoder
from posterity.events.files import read_files
from posterity.events.records import Decoded, Records
from posterity.events.registry.parser import RegistryParser
from posterity.ledger.layout import Layout
from posterity.ledger.tally import tally
from tests.kafka.registry_server import RegistryServer
from tests.kafka.serializing import FORMATS, serialized

FILE_EVENTS, MESSAGE_EVENTS = 2_000_000, 200_000
_TOPIC = "impressions"
_ROUND = 50_000
_MALFORMED = ", 1% malformed"

Way = tuple[str, Callable[[], list[Decoded]]]


def run(scale: float, only: Sequence[str] = (), repeats: int = 3) -> Iterator[Row]:
    """Files are read on every core and messages on one, as in a replay and a worker. JSON comes first in each."""
    layout = Layout(load_config(ONE_METRIC))
    cases = {"files": (FILE_EVENTS, _files), "messages": (MESSAGE_EVENTS, _messages)}
    for case in chosen(cases, only):
        size, ways = cases[case]
        events = pl.concat(batch.impressions for batch in Job.scaled(scale, size).batches())
        events = events.with_columns(pl.col("time").cast(pl.Datetime("ms", "UTC")), pl.col("ad").cast(pl.String))
        expected = {
            False: _digest(layout, [Decoder(layout, _TOPIC).frame(events)]),
            True: _digest(layout, [Decoder(layout, _TOPIC).frame(events.filter(pl.row_index() % 100 != 99))]),
        }
        json_seconds = None
        for name, decode in ways(layout, events):
            if _digest(layout, decode()) != expected[name.endswith(_MALFORMED)]:
                raise DevkitError(f"{name} gives another ledger than the events themselves.")
            seconds = median_seconds(decode, repeats)
            json_seconds = json_seconds or seconds
            yield row(f"{case}: {name}", "posterity", events.height / seconds, "events/s")
            yield row(f"{case}: {name}", "posterity", json_seconds / seconds, "x JSON")


def _files(layout: Layout, events: pl.DataFrame) -> Iterator[Way]:
    def read(path: Path) -> list[Decoded]:
        return [batch.decoded for batch in read_files(layout, _TOPIC, [path])]

    events = events.cast({pl.Categorical: pl.String, pl.Enum: pl.String}).with_columns(pl.col("time").dt.epoch("ms"))
    lines = events.write_ndjson().encode()
    writers: dict[str, Callable[[Path], object]] = {
        "JSON Lines": lambda path: path.write_bytes(lines),
        f"JSON Lines{_MALFORMED}": lambda path: path.write_bytes(b"\n".join(_damaged(lines.splitlines()))),
        "JSON Lines, gzip": lambda path: path.write_bytes(gzip.compress(lines, 1)),
        "JSON array": events.write_json,
        "CSV": events.write_csv,
        "Parquet": events.write_parquet,
        "Avro": partial(events.write_avro, compression="snappy", name="impression"),
    }
    with Scratch("formats") as folder:
        for name, write in writers.items():
            write(folder / "events")
            yield name, partial(read, folder / "events")


def _messages(layout: Layout, events: pl.DataFrame) -> Iterator[Way]:
    def read(decoder: Decoder, values: list[bytes]) -> list[Decoded]:
        rounds = (values[start : start + _ROUND] for start in range(0, len(values), _ROUND))
        return [decoder.records(Records(_TOPIC, 0, np.arange(len(some)), some, len(some))) for some in rounds]

    records = events.select("id", "time", "ad", "placement").to_dicts()
    with RegistryServer() as registry:
        for form in FORMATS:
            decoder, values = Decoder(layout, _TOPIC), serialized(registry, form, _TOPIC, records)
            if form != "JSON":
                decoder.parse = RegistryParser({"url": registry.url}, decoder.fields)
            yield form, partial(read, decoder, values)
            yield f"{form}{_MALFORMED}", partial(read, decoder, _damaged(values))


def _damaged(values: list[bytes]) -> list[bytes]:
    """Every hundredth is cut short."""
    return [value[:20] if number % 100 == 99 else value for number, value in enumerate(values)]


def _digest(layout: Layout, batches: list[Decoded]) -> str:
    return tally(layout, pl.concat(batch.events for batch in batches).drop("row")).digest
