"""A metric's keys in Postgres: for each, its exact totals beside the rows of its report.

Indexes on the estimates rule out updates in place, so a key is taken out, which also reads it, and copied back in.
"""

from collections.abc import Mapping
from typing import Any

import polars as pl

from posterity.store.cells import Table
from posterity.store.identity import ID, with_id
from posterity.store.session import Session, arrays
from posterity.store.statements import listing, quoted, statement

NEWEST = "$newest"
"""No cell of the key is in a later bucket."""
FEW_DEAD_ROWS = 50_000
_SQL_TYPES: dict[object, str] = {pl.String: "text", pl.Float64: "float8", pl.Int64: "bigint", pl.Int128: "numeric"}


class Keys:
    def __init__(self, schema: str, table: Table) -> None:
        self.relation = quoted(schema, f"{table.name}$keys")
        self.cells = table.visible
        self.sums = list(self.cells.shape.sums)
        self.schema = {ID: pl.String(), NEWEST: pl.Int64()} | dict(self.cells.shape.schema)
        del self.schema["bucket"]
        self._fields = ["replace(id::text, '-', '')", "newest_us", *self.cells.key_fields, "totals"]

    def create(self, session: Session, report: Mapping[str, pl.DataType]) -> None:
        """`report` is the schema of a report."""
        columns = [f"{quoted(name)} {sql_type(kind)}" for name, kind in report.items() if name not in self.cells.keys]
        columns += [f"{column} text" for column in self.cells.key_columns]
        session.run(statement("keys.create", table=self.relation, columns=listing(columns)))
        for first in self.cells.key_columns[:1]:
            session.run(statement("keys.index_field", table=self.relation, column=first))

    def clear(self, session: Session) -> None:
        session.run(statement("keys.clear", table=self.relation))

    def take(self, session: Session, ids: pl.Series) -> pl.DataFrame:
        """Remove keys, and return the totals of those that were there."""
        return self._frame(session, "keys.take", *arrays(ids.sort().to_frame()))

    def take_stale(self, session: Session, ids: tuple[str, str], version: int, from_us: int) -> pl.DataFrame:
        """As `take`, for the keys in a range of ids that have a cell from `from_us` on and a basis before `version`."""
        return self._frame(session, "keys.take_stale", *ids, version, from_us)

    def totals(self, session: Session) -> pl.DataFrame:
        return self._frame(session, "keys.totals")

    def put(self, session: Session, totals: pl.DataFrame, report: pl.DataFrame, version: int) -> None:
        """Add keys. Where a key has several rows, the first holds its totals."""
        sums = totals.select(ID, "n", newest_us=NEWEST, totals=pl.concat_str(self.sums, separator=","))
        rows = with_id(report, self.cells.keys).rename(dict(zip(self.cells.keys, self.cells.key_columns, strict=True)))
        item = pl.int_range(pl.len()) % (report.height // totals.height)
        rows = rows.with_columns(item=item, version=version).drop("n").join(sums, on=ID).sort(ID).rename({ID: "id"})
        session.copy(self.relation, rows.with_columns(totals=pl.when(pl.col("item") == 0).then("totals")))

    def slice_end(self, session: Session, first_id: str, rows: int) -> str | None:
        """The id that lies so many rows on, if there is one."""
        found = session.value(statement("keys.slice_end", table=self.relation), first_id, rows)
        return None if found is None else found.hex

    def vacuum(self, session: Session) -> None:
        """If many rows are dead. The session must be outside any transaction."""
        if session.value(statement("keys.is_bloated"), self.relation, FEW_DEAD_ROWS):
            session.run(statement("keys.vacuum", table=self.relation))

    def count_wrong(self, session: Session) -> int:
        """How many keys are missing, left over, or have totals that are not the sum of their cells."""
        sums = " || ',' || ".join(f"sum({column})::text" for column in self.cells.sum_columns)
        return int(
            session.value(statement("keys.count_wrong", table=self.relation, cells=self.cells.relation, sums=sums))
        )

    def _frame(self, session: Session, name: str, *parameters: Any) -> pl.DataFrame:
        columns = listing(["id", "newest_us", *self.cells.key_columns, "totals"])
        query = statement(name, table=self.relation, columns=columns)
        return session.frame(query, self._fields, self.schema, *parameters, where="totals IS NOT NULL")


def sql_type(kind: pl.DataType) -> str:
    return _SQL_TYPES[kind.base_type()]
