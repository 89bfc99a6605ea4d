"""What a snapshot stores beside a partition's cells."""

import msgspec
import polars as pl

KEPT_SCHEMA = pl.Schema(
    {
        "kind": pl.String,
        "origin": pl.String,
        "offset": pl.Int64,
        "item": pl.Int64,
        "reason": pl.String,
        "content": pl.Binary,
    }
)
"""Records set aside as `rejected`, `skipped` or `late`. `origin` is a source partition or a file, `offset` the record's
offset or row there, and `item` tells apart the entries of one record."""


class Cursor(msgspec.Struct, frozen=True, kw_only=True):
    """How far one partition of the block topic has been folded."""

    log_id: str = ""
    """The block topic's id, which tells a recreated topic from the one that `offset` belongs to."""
    offset: int = 0
    """The next block."""
    marks: dict[str, int] = {}
    """For each source partition, as TOPIC/GENERATION/PARTITION, the next offset."""
    tallies: dict[str, int] = {}
    closed_us: int | None = None
    """The closing line: an impression at or before it is late."""
    retired_us: int | None = None
    """Buckets that start before this have left the worker's table. Their stored cells are final."""
    window_events: int = 0
