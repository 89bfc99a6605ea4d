"""Records on their way into the decoder, from whichever format."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from posterity.events.fields import Fields, FrameFields
from posterity.events.text import scalar_text, text_of


class Parsed(NamedTuple):
    """What a `Parser` makes of some values. Each position is in one group, or in `failures`."""

    groups: Sequence[tuple[Sequence[int], pl.DataFrame | Sequence[dict[str, Any]] | Sequence[bytes | None]]]
    """Positions in the batch, and their records: a frame, dictionaries, or JSON texts still to be parsed."""
    failures: Mapping[int, str]
    """The reason for each value that can never be read. What may pass, such as an outage, is raised instead."""


Parser = Callable[[Sequence[bytes | None]], Parsed]


class Group(NamedTuple):
    """Records that were parsed alike."""

    rows: pl.Series
    """The position of each in its batch (UInt32)."""
    fields: Fields


@dataclass(frozen=True)
class Batch:
    """A position that is in no group and no failure holds no record: a blank line, say."""

    groups: Sequence[Group]
    failures: Mapping[int, str]
    content: Callable[[Sequence[int]], Sequence[bytes]]
    """The bytes to keep for the records at some positions."""
    context: Mapping[str, pl.Series] = field(default_factory=dict)
    """Fields from outside the records, such as `$key` and `$row`, by position."""


def rows_except(size: int, left_out: Sequence[int] = ()) -> pl.Series:
    rows = np.arange(size, dtype=np.uint32)
    return pl.Series("row", np.delete(rows, left_out) if len(left_out) else rows)


def frame_batch(frame: pl.DataFrame) -> Batch:
    group = Group(rows_except(frame.height), FrameFields(frame))
    return Batch([group], {}, lambda rows: json_rows(frame[list(rows)]) if len(rows) else [])


def json_rows(frame: pl.DataFrame) -> list[bytes]:
    """Each row as a JSON object that decodes as the row itself does."""
    written = io.BytesIO()
    frame.select(_for_json(pl.nth(at), dtype) for at, dtype in enumerate(frame.dtypes)).write_ndjson(written)
    return written.getvalue().split(b"\n")[:-1] if frame.width else [b"{}"] * frame.height


def _for_json(value: pl.Expr, dtype: Any) -> pl.Expr:
    if isinstance(dtype, pl.Struct):
        return value.struct.with_fields(_for_json(pl.field(inner.name), inner.dtype) for inner in dtype.fields)
    if isinstance(dtype, pl.List | pl.Array):
        return value.cast(pl.List(dtype.inner)).list.eval(_for_json(pl.element(), dtype.inner))
    if isinstance(dtype, pl.Map):
        key, inner = (pl.element().struct.field(name) for name in ("key", "value"))
        entry = pl.struct(key=key.cast(pl.String), value=_for_json(inner, dtype.value))
        return value.map.entries().list.eval(entry).list.to_map()
    if dtype.is_integer() or dtype in (pl.Boolean, pl.String, pl.Null):
        return value
    return value.map_batches(text_of, pl.String, is_elementwise=True)


def json_object(record: dict[str, Any]) -> bytes:
    """A dictionary as a JSON object that decodes as the dictionary itself does."""
    return msgspec.json.encode(_plain(record))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    return value if isinstance(value, int) else scalar_text(value)
