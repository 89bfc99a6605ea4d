"""A table of a ledger in Postgres: a row for each key and bucket, summed over the partitions.

Columns are numbered (`key_1` in order of name, `sum_1`), and only the views give them the user's names.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from posterity.ledger.shapes import CLOCK, Shape
from posterity.store.identity import ID, with_id
from posterity.store.session import Session, arrays, text_field
from posterity.store.statements import listing, quoted, statement

_VALUES_AT_ONCE = 300_000
_MANY_ROWS = 1000
_BUCKET_US = "date_part('epoch', bucket)::bigint * 1000000"


class Cells:
    """One relation of cells. Buckets start on whole seconds, so floats carry them exactly."""

    def __init__(self, schema: str, name: str, shape: Shape) -> None:
        self.relation = quoted(schema, name)
        self.shape = shape
        self.keys = [key for key in shape.keys if key != "bucket"]
        self.key_columns = [f"key_{sorted(self.keys).index(key) + 1}" for key in self.keys]
        self.sum_columns = [f"sum_{place + 1}" for place in range(len(shape.sums))]
        key_types = ["text" if shape.keys[key] == pl.String else "bigint" for key in self.keys]
        self.types = dict(zip(self.key_columns, key_types, strict=True)) | dict.fromkeys(self.sum_columns, "numeric")

    @property
    def key_fields(self) -> list[str]:
        return [text_field(column) if self.types[column] == "text" else column for column in self.key_columns]

    def create(self, session: Session) -> None:
        columns = listing(f"{column} {kind}" for column, kind in self.types.items())
        session.run(statement("cells.create", table=self.relation, columns=columns))

    def read(self, session: Session, where: str = "true", *parameters: Any) -> pl.DataFrame:
        query = statement("cells.select", table=self.relation, where=where)
        return session.frame(query, [*self.key_fields, _BUCKET_US, *self.sum_columns], self.shape.schema, *parameters)

    def between(self, session: Session, since_us: int | None, until_us: int | None) -> pl.DataFrame:
        return self.read(session, statement("cells.between"), seconds(since_us, "-inf"), seconds(until_us, "inf"))

    def by_bucket(self, session: Session) -> pl.DataFrame:
        """The sums over all keys, which are left null."""
        sums = listing(f"sum({column}) AS {column}" for column in self.sum_columns)
        fields = [*("''" for _ in self.keys), _BUCKET_US, *self.sum_columns]
        return session.frame(statement("cells.by_bucket", table=self.relation, sums=sums), fields, self.shape.schema)

    def count(self, session: Session) -> int:
        return int(session.value(statement("cells.count", table=self.relation)))

    def insert(self, session: Session, cells: pl.DataFrame) -> None:
        """Store cells, none of which is there yet."""
        for part in self._parts(cells):
            session.run(self._insertion(), *arrays(part))

    def add(self, session: Session, change: pl.DataFrame) -> None:
        """Add to the sums, and delete the cells that this leaves all zero."""
        if change.height > _MANY_ROWS and not session.run(statement("cells.any", table=self.relation)):
            self.insert(session, change)  # Nearly twice as fast, and it is what a backfill needs.
            return
        additions = listing(f"{column} = cell.{column} + excluded.{column}" for column in self.sum_columns)
        all_zero = " AND ".join(f"{column} = 0" for column in self.sum_columns)
        for part in self._parts(change):
            session.run(statement("cells.add", insertion=self._insertion(), additions=additions), *arrays(part))
            lowered = part.filter(pl.any_horizontal(pl.col(self.shape.sums) < 0)).select(ID, "bucket")
            if lowered.height:
                session.run(statement("cells.drop_empty", table=self.relation, all_zero=all_zero), *arrays(lowered))

    def _insertion(self) -> str:
        unnested = listing(f"unnest(${place}::{kind}[])" for place, kind in enumerate(self.types.values(), 3))
        return statement("cells.insert", table=self.relation, columns=listing(self.types), arrays=unnested)

    def _parts(self, cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """As the parameters of an insertion, in the order of the index."""
        if cells.height:
            rows = with_id(cells, self.keys).select(ID, pl.col("bucket") // 1_000_000, *self.keys, *self.shape.sums)
            yield from rows.sort(ID).iter_slices(_VALUES_AT_ONCE // rows.width)


class Table:
    """What the stream wrote, what replays saved, and the view in which saved buckets hide the stream's."""

    def __init__(self, schema: str, name: str, shape: Shape) -> None:
        self.streamed = Cells(schema, f"{name}$streamed", shape)
        self.saved = Cells(schema, f"{name}$saved", shape)
        self.visible = Cells(schema, f"{name}$cells", shape)
        self.name = name

    def create(self, session: Session, pipeline: str) -> None:
        """`pipeline` is its name as an SQL constant."""
        for cells in (self.streamed, self.saved):
            cells.create(session)
            if self.name == CLOCK:
                session.run(statement("cells.index_slots", table=cells.relation))
        relations = {"view": self.visible.relation, "streamed": self.streamed.relation, "saved": self.saved.relation}
        session.run(statement("cells.create_view", pipeline=pipeline, **relations))


def tables_of(schema: str, shapes: Mapping[str, Shape]) -> dict[str, Table]:
    return {name: Table(schema, name, shape) for name, shape in shapes.items()}


def seconds(time_us: int | None, otherwise: str) -> float:
    """The first whole second at or after a time, for `to_timestamp`."""
    return float(otherwise) if time_us is None else float(-(-time_us // 1_000_000))
