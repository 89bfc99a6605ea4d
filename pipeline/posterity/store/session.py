"""Statements inside one transaction, with whole columns moved to and from Postgres as text that Polars makes."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, cast

import polars as pl
import polars.selectors as cs
import psycopg
from sqlalchemy import Connection, Row

from posterity.store.statements import listing, quoted, statement

_NUL_ESCAPES = {"\x00": "\uffff0", "\uffff": "\uffff\uffff"}
"""Postgres text cannot hold NUL. U+FFFF is a noncharacter, which Unicode leaves for uses such as this."""


class Session:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def run(self, sql: str, *parameters: Any) -> Sequence[Row[*tuple[Any, ...]]]:
        """Run a statement, with its parameters as $1, $2 and so on, and return any rows."""
        result = self.connection.exec_driver_sql(sql, [parameters] if parameters else None)
        return result.all() if result.returns_rows else []

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first value of the first row, or None."""
        rows = self.run(sql, *parameters)
        return rows[0][0] if rows else None

    def allow_for(self, rows: int) -> None:
        """Work on so many rows comes next, so let the pauses between statements be longer."""
        if rows > 100_000:
            self.run(statement("session.allow_pause"), rows // 20)

    def frame(
        self, sql: str, fields: list[str], schema: Mapping[str, pl.DataType], *parameters: Any, where: str = "true"
    ) -> pl.DataFrame:
        """The rows of a statement that meet `where`, made into CSV by the `fields`, none of which may be null.

        Postgres joins the lines into pages, since COPY would send each as a message for Python to handle.
        """
        pages = self.run(statement("session.pages", rows=sql, where=where, line=_joined(fields)), *parameters)
        if not pages:
            return pl.DataFrame(schema=schema)
        text = "\n".join(["-", *(page for (page,) in pages), ""]).encode()
        rows = pl.read_csv(text, has_header=False, skip_lines=1, schema=schema)
        return rows.with_columns(restored(cs.string()))

    def copy(self, table: str, rows: pl.DataFrame) -> None:
        """Add rows to the table's columns of the same names."""
        text = io.BytesIO()
        rows.with_columns(storable(cs.string())).write_csv(text, include_header=False, quote_style="non_numeric")
        driver = cast(psycopg.Connection, self.connection.connection.driver_connection)
        command = f"COPY {table} ({listing(map(quoted, rows.columns))}) FROM STDIN (FORMAT csv)"
        with driver.cursor() as cursor, cursor.copy(command.encode()) as copy:
            copy.write(text.getbuffer())


def arrays(rows: pl.DataFrame) -> tuple[str, ...]:
    """Each column as the text of a Postgres array, for a statement to `unnest`."""
    joined = rows.select(_element(name, kind).str.join(",") for name, kind in rows.schema.items())
    return tuple("{" + elements + "}" for elements in joined.row(0))


def text_field(column: str) -> str:
    """A text column as a field for `Session.frame`."""
    return f"""coalesce('"' || replace({column}, '"', '""') || '"', '')"""


def storable(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_NUL_ESCAPES)


def restored(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many({escape: character for character, escape in _NUL_ESCAPES.items()})


def _element(name: str, kind: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if kind == pl.String:
        escaped = column.str.replace_many(_NUL_ESCAPES | {"\\": "\\\\", '"': '\\"'})
        return ('"' + escaped + '"').fill_null("NULL").alias(name)
    return column.cast(pl.String).fill_null("NULL")


def _joined(fields: list[str]) -> str:
    """A Postgres function takes at most 100 arguments."""
    if len(fields) < 100:
        return f"concat_ws(',', {listing(fields)})"
    return _joined([_joined(fields[start : start + 99]) for start in range(0, len(fields), 99)])
