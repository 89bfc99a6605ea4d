"""Records that were set aside, with their reasons."""

import polars as pl
import polars.selectors as cs

from posterity.store.cursor import KEPT_SCHEMA
from posterity.store.identity import ID, with_id
from posterity.store.session import Session, arrays, restored
from posterity.store.statements import statement

_BYTES_AT_ONCE = 16 << 20
_LISTED = KEPT_SCHEMA | {"kept_at": pl.Datetime("us", "UTC")}


def keep(session: Session, name: str, kept: pl.DataFrame) -> None:
    """Store the entries that are not there yet. Content tells them apart too, as a file's name may be used again."""
    if kept.is_empty():
        return
    size = pl.col("content").bin.size().fill_null(0).cast(pl.Int64) + 200
    for _, part in kept.group_by((size.cum_sum() // _BYTES_AT_ONCE).alias("part")):
        rows = with_id(part.with_columns(pl.col("content").bin.encode("base64")), KEPT_SCHEMA.names())
        session.run(statement("kept.insert"), name, *arrays(rows.select(ID, *KEPT_SCHEMA).sort(ID)))


def list_kept(session: Session, name: str, kind: str | None, reason: str | None, limit: int | None) -> pl.DataFrame:
    rows = session.run(statement("kept.list"), name, kind, reason, limit)
    return pl.DataFrame([tuple(row) for row in rows], _LISTED, orient="row").with_columns(restored(cs.string()))


def count_kept(session: Session, name: str, kind: str | None, reason: str | None) -> pl.DataFrame:
    rows = session.run(statement("kept.count"), name, kind, reason)
    schema = {"kind": pl.String, "reason": pl.String, "records": pl.Int64}
    return pl.DataFrame([tuple(row) for row in rows], schema, orient="row").with_columns(restored(cs.string()))
