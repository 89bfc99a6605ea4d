"""Files as Kafka messages."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from posterity.events.batch import Batch, json_rows
from posterity.events.decode import Decoder
from posterity.events.files.paths import find_files
from posterity.events.files.read import checked_batches
from posterity.ledger.layout import Layout


class Messages(NamedTuple):
    values: list[bytes]
    rejected: int
    """How many of them a worker will reject, in whole or in part."""
    bytes_done: int
    bytes_total: int


def as_messages(layout: Layout, topic: str, paths: Iterable[str | os.PathLike[str]]) -> Iterator[Messages]:
    """JSON values that decode to the ledger that the files give. What cannot be parsed is passed on as it is."""
    for read, batch in checked_batches(Decoder(layout, topic), find_files(paths), every_column=True):
        rejected = read.decoded.rejected["row"].n_unique()
        yield Messages(values_of(batch), rejected, read.bytes_done, read.bytes_total)


def values_of(batch: Batch, limit: int | None = None) -> list[bytes]:
    """The records in order, each with the fields that came from outside it."""
    parsed = [row for group in batch.groups for row in group.rows.to_list()]
    rows = sorted([*parsed, *batch.failures])[:limit]
    values = list(batch.content(rows))
    if not batch.context:
        return values
    context = json_rows(pl.DataFrame(dict(batch.context)))
    return [
        value if row in batch.failures else _joined(context[row], value)
        for row, value in zip(rows, values, strict=True)
    ]


def _joined(context: bytes, record: bytes) -> bytes:
    """One object from two. Of two members with one name the later is read, so the record's own wins."""
    members = record.partition(b"{")[2].lstrip()
    return context[:-1] + (b"" if members.startswith(b"}") else b",") + members
