"""Events as fixed-width arrays, for blocks, the window and a replay's spill."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.ledger.layout import KEY

_WIDE = 2**64


class RowFormat:
    """Events as NumPy arrays. An Int128 becomes two columns, and a key this process's code for it, or -1."""

    def __init__(self, schema: pl.Schema) -> None:
        self._plain = [name for name, kind in schema.items() if kind != pl.Int128 and kind != KEY]
        special = {name: kind for name, kind in schema.items() if name not in self._plain}
        self._flat = [part for name, kind in special.items() for part in _flatten(pl.col(name), name, kind)]
        self._restored = [_restore(pl.col(name), name, kind) for name, kind in schema.items()]
        self.kind = np.dtype([(name, column.dtype) for name, column in self.columns(schema.to_frame()).items()])

    def columns(self, events: pl.DataFrame) -> dict[str, NDArray[Any]]:
        flat = [*(events[name] for name in self._plain), *(events.select_seq(self._flat) if self._flat else ())]
        return {column.name: column.to_numpy() for column in flat}

    def frame(self, columns: Mapping[str, NDArray[Any]]) -> pl.DataFrame:
        return pl.DataFrame(dict(columns)).select_seq(self._restored)

    def pack(self, events: pl.DataFrame) -> NDArray[Any]:
        """Whole rows lie together, so that a look-up touches one page."""
        rows = np.empty(events.height, self.kind)
        for name, column in self.columns(events).items():
            rows[name] = column
        return rows

    def unpack(self, rows: NDArray[Any]) -> pl.DataFrame:
        return self.frame({name: np.ascontiguousarray(rows[name]) for name in self.kind.names or ()})


def _flatten(column: pl.Expr, name: str, kind: pl.DataType) -> list[pl.Expr]:
    if kind == pl.Int128:
        high = (column // pl.lit(_WIDE, pl.Int128)).cast(pl.Int64)
        return [column.cast(pl.UInt64, wrap_numerical=True), high.alias(f"high:{name}")]
    return [column.to_physical().cast(pl.Int32).fill_null(-1)]


def _restore(column: pl.Expr, name: str, kind: pl.DataType) -> pl.Expr:
    if kind == pl.Int128:
        return column.cast(pl.Int128) + pl.col(f"high:{name}").cast(pl.Int128) * pl.lit(_WIDE, pl.Int128)
    if isinstance(kind, pl.Categorical):
        return column.cast(pl.UInt32, strict=False).cat.to(kind)
    return column
