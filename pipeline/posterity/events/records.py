"""What passes between Kafka, files and the decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Decoded:
    """A batch of records, each now some events, ignored or rejected. `row` (UInt32) is its position in the batch."""

    events: pl.DataFrame
    """The columns of `Layout.schema`, then `row`."""
    ignored: pl.Series
    """The `row` of each record that matched no `where`."""
    rejected: pl.DataFrame
    """`row`, `reason` (String) and `content` (Binary), for each event or whole record that cannot be read."""
