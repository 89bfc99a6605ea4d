"""What `posterity preview` does, once its arguments are parsed."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from posterity.cli.connections import kafka_of
from posterity.cli.output import note, print_frame
from posterity.config import load_config
from posterity.events.batch import Batch
from posterity.events.decode import Decoder
from posterity.events.files import assign_paths
from posterity.events.files.paths import find_files
from posterity.events.files.read import checked_batches
from posterity.events.preview import described
from posterity.events.records import Decoded
from posterity.ledger.layout import Layout

_RECORDS_CHECKED = 10_000

Looked = tuple[Decoder, Batch, Decoded, Any]
"""The last gives a row's place in its file or partition."""


def run(args: Namespace) -> int:
    layout = Layout(load_config(args.config))
    paths = assign_paths(layout.config, args.paths)
    lines: list[dict[str, Any]] = []
    tallies: dict[str, Counter[str]] = {}
    for topic in paths or layout.config.topics:
        counts = tallies[topic] = Counter()
        for decoder, batch, decoded, place in (
            _files(layout, topic, paths[topic]) if paths else _kafka(layout, topic, args)
        ):
            wanted = max(0, args.records - counts.total())
            for line in described(decoder, batch, decoded, wanted, max(0, args.records - counts["rejected"])):
                lines.append({"topic": topic, "record": place(line.pop("row"))} | line)
            counts.update(read=decoded.events.height, ignored=decoded.ignored.len(), rejected=decoded.rejected.height)
            if counts.total() >= _RECORDS_CHECKED:
                break
    names = sorted(dict.fromkeys(name for line in lines for name in line), key=lambda name: name == "reason")
    frame = pl.DataFrame(lines, dict.fromkeys(names, pl.String))
    print_frame(frame.fill_null("") if args.format == "table" else frame, args.format)
    for topic, counts in tallies.items():
        shares = ", ".join(f"{count:,} {fate}" for fate, count in counts.items())
        note(
            f"{topic}: of the first {counts.total():,} events, {shares}." if counts.total() else f"{topic}: no records."
        )
    return int(any(counts["rejected"] > counts["read"] + counts["ignored"] for counts in tallies.values()))


def _files(layout: Layout, topic: str, paths: list[str]) -> Iterator[Looked]:
    decoder, files = Decoder(layout, topic), find_files(paths)
    for read, batch in checked_batches(decoder, files, every_column=True):
        name = f"{read.origin}:" if len(files) > 1 else ""
        yield decoder, batch, read.decoded, lambda row, name=name, first=read.first_row: f"{name}{first + row}"


def _kafka(layout: Layout, topic: str, args: Namespace) -> Iterator[Looked]:
    from posterity.cli.samples import first_records

    connection = kafka_of(args)
    decoder = connection.decoder(layout, topic)
    for records in first_records(connection, topic, _RECORDS_CHECKED, decoder.needs):
        batch = decoder.batch_of(records)
        yield decoder, batch, decoder.decode(batch)[0], lambda row, at=records: f"{at.partition}@{at.offsets[row]}"
