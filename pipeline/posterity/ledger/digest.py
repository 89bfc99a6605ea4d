"""The canonical form of a ledger, and its SHA-256.

Tables come in order of name. Each is a line of JSON with its name and columns, then a line per cell in byte order of
its keys: a text key as its length in bytes, a colon and the text, the null key as `-`, and integers in decimal, all
joined by commas. The clock is left out: like the tallies, it describes events that may have counted for nothing.
"""

import hashlib
import json
from collections.abc import Mapping

import polars as pl

from posterity.ledger.shapes import CLOCK, Shape

_ROWS_AT_ONCE = 250_000


def digest_of(shapes: Mapping[str, Shape], tables: Mapping[str, pl.DataFrame]) -> str:
    digest = hashlib.sha256(b"posterity ledger 1\n")
    for name in sorted(shapes.keys() - {CLOCK}):
        schema = shapes[name].schema
        digest.update(json.dumps([name, *schema]).encode() + b"\n")
        line = pl.concat_str([_canonical(column, kind) for column, kind in schema.items()], separator=",") + "\n"
        for cells in tables[name].sort(list(shapes[name].keys)).iter_slices(_ROWS_AT_ONCE):
            digest.update(cells.select(line.str.join()).item().encode())
    return digest.hexdigest()


def _canonical(name: str, kind: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if kind == pl.String:
        return pl.concat_str(column.str.len_bytes(), column, separator=":").fill_null("-")
    return column.cast(pl.String)
