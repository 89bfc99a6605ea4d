"""What passes between Kafka, files and the decoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class Records:
    """Consecutive records of one Kafka partition. Keys, headers and timestamps are there only if a field needs them."""

    topic: str
    partition: int
    offsets: NDArray[np.int64]
    values: Sequence[bytes | None]
    next_offset: int
    """Where reading goes on. Transaction markers and aborted records take offsets too."""
    timestamps_ms: NDArray[np.int64] | None = None
    keys: Sequence[bytes | None] | None = None
    headers: Sequence[Sequence[tuple[str, bytes | None]]] | None = None


def joined(batches: Sequence[Records]) -> Records:
    """Batches of one topic as one, to be decoded together. Its partition and next offset are only the first's."""
    columns: dict[str, Any] = {}
    for name in ("offsets", "values", "timestamps_ms", "keys", "headers"):
        if pieces := [piece for batch in batches if (piece := getattr(batch, name)) is not None]:
            columns[name] = np.concatenate(pieces) if isinstance(pieces[0], np.ndarray) else reduce(iadd, pieces, [])
    return replace(batches[0], **columns)


@dataclass(frozen=True)
class Decoded:
    """A batch of records, each now some events, ignored or rejected. `row` (UInt32) is its position in the batch."""

    events: pl.DataFrame
    """The columns of `Layout.schema`, then `row`."""
    ignored: pl.Series
    """The `row` of each record that matched no `where`."""
    rejected: pl.DataFrame
    """`row`, `reason` (String) and `content` (Binary), for each event or whole record that cannot be read."""


def at_rows(values: NDArray[np.integer[Any]]) -> pl.Expr:
    """For each decoded row, what `values` has for its record."""
    return pl.lit(pl.Series(values)).gather("row")
