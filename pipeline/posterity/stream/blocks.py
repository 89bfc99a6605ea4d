"""The block: one round of intake's rows for one partition."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.events.records import Decoded, Records, at_rows
from posterity.ledger.layout import Layout

OTHERS = pl.Schema({"reason": pl.String, "content": pl.Binary, "origin": pl.UInt32, "offset": pl.Int64})
_CONTENT_LIMIT = 4_000_000


class Block(NamedTuple):
    """Each row has the `offset` of its record, and an `origin` that is a position in `marks`."""

    marks: Mapping[str, int]
    """For each source partition, the offset before which this block and the earlier ones hold everything."""
    events: pl.DataFrame
    others: pl.DataFrame
    """Rejected records, with `reason` and `content`, and ignored ones, with neither."""

    @classmethod
    def of(cls, layout: Layout, parts: Sequence[tuple[Mapping[str, Records], Decoded]]) -> Self:
        """Each part has some source partitions' records, by origin, and what they decode to when joined."""
        events, others, marks = [event_schema(layout).to_frame()], [OTHERS.to_frame()], dict[str, int]()
        for batches, decoded in parts:
            offsets = [records.offsets for records in batches.values()]
            origins = np.arange(len(marks), len(marks) + len(batches), dtype=np.uint32).repeat(list(map(len, offsets)))
            marks |= {origin: records.next_offset for origin, records in batches.items()}
            place = {"origin": at_rows(origins), "offset": at_rows(np.concatenate(offsets))}
            events.append(decoded.events.select(*layout.schema, **place))
            if decoded.rejected.height:
                others.append(decoded.rejected.select("reason", pl.col("content").bin.head(_CONTENT_LIMIT), **place))
            if len(decoded.ignored):
                blank = {name: pl.lit(None, OTHERS[name]) for name in ("reason", "content")}
                others.append(decoded.ignored.to_frame("row").select(**blank, **place))
        return cls(marks, pl.concat(events, rechunk=True), pl.concat(others))

    @property
    def rows(self) -> int:
        return self.events.height + self.others.height

    def split(self, partitions: int) -> list[Self]:
        """A block for every partition, since even one without rows moves the marks."""
        events, others = (_deal(rows, self._route(rows, partitions), partitions) for rows in (self.events, self.others))
        return [self._replace(events=some, others=rest) for some, rest in zip(events, others, strict=True)]

    def past(self, marks: Mapping[str, int]) -> Self:
        """The rows at or beyond these marks."""
        return self._where(pl.col("offset") >= self._each_row(marks))

    def before(self, marks: Mapping[str, int]) -> Self:
        """The rows short of these marks."""
        short = self._where(pl.col("offset") < self._each_row(marks))
        return short._replace(marks={origin: min(end, marks.get(origin, 0)) for origin, end in self.marks.items()})

    def halves(self) -> tuple[Self, Self] | None:
        """Two rounds in place of one, or None if all its rows come from one record."""
        places = pl.concat(rows.select("origin", "offset") for rows in (self.events, self.others)).unique()
        if places.height < 2:
            return None
        later = places.sort("origin", "offset")[places.height // 2 :]
        origins = list(self.marks)
        middle = {origins[origin]: offset for origin, offset in later.group_by("origin").min().rows()}
        return self.before({**self.marks, **middle}), self.past({**self.marks, **middle})

    def named(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Some of its rows, with each origin's name in place of its number."""
        return rows.with_columns(origin=pl.Series(list(self.marks), dtype=pl.String).gather(rows["origin"]))

    def _each_row(self, marks: Mapping[str, int]) -> pl.Expr:
        return pl.lit(pl.Series([marks.get(origin, 0) for origin in self.marks], dtype=pl.Int64)).gather("origin")

    def _where(self, wanted: pl.Expr) -> Self:
        events, others = (rows.filter(wanted) if rows.height else rows for rows in (self.events, self.others))
        return self._replace(events=events, others=others)

    @staticmethod
    def _route(rows: pl.DataFrame, partitions: int) -> NDArray[np.uint8]:
        """Part of the format: a repeat must reach the same partition. Rows with no id go in runs of offsets."""
        spread = rows["id_lo"].to_numpy() >> 32 if "id_lo" in rows.columns else rows["offset"].to_numpy() >> 10
        return np.asarray(spread.astype(np.uint32) % partitions, np.uint8)


def _deal(rows: pl.DataFrame, routes: NDArray[np.uint8], partitions: int) -> list[pl.DataFrame]:
    return [rows.filter(routes == partition) if rows.height else rows for partition in range(partitions)]


def event_schema(layout: Layout) -> pl.Schema:
    return pl.Schema({**layout.schema, "origin": pl.UInt32(), "offset": pl.Int64()})
