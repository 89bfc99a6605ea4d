"""Scratch files, and events as fixed-width rows to keep in them."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.errors import PosterityError

_WIDE = 2**64


class ScratchFile:
    """An array on disk, filled from the front. The file has no name, so it goes with the process however that ends."""

    def __init__(self, folder: Path, kind: np.dtype[Any], capacity: int) -> None:
        self._folder, self._kind, self.length = folder, kind, 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            self._file.truncate(capacity * kind.itemsize)
        except OSError as error:
            raise self._failure(error) from None
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.madvise(mmap.MADV_RANDOM)
        self.array = np.frombuffer(mapped, kind)

    def append(self, rows: NDArray[Any]) -> None:
        """Written, not stored through the map: on a full disk that would end the process with no message."""
        unwritten = memoryview(rows.view(np.uint8))
        try:
            while unwritten:
                unwritten = unwritten[os.write(self._file.fileno(), unwritten) :]
        except OSError as error:
            raise self._failure(error) from None
        self.length += len(rows)

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def _failure(self, error: OSError) -> PosterityError:
        return PosterityError(
            f"The window cannot be written in {self._folder} ({error.strerror}): free some space or change --state."
        )


class RowFormat:
    """Whole rows lie together, so that a look-up touches one page. Keys stay as this process's codes."""

    def __init__(self, schema: pl.Schema) -> None:
        self._schema = schema
        self._flat = [part for name, kind in schema.items() for part in _flatten(pl.col(name), name, kind)]
        flat = schema.to_frame().select(self._flat)
        self.kind = np.dtype([(column.name, column.to_numpy().dtype) for column in flat])

    def pack(self, events: pl.DataFrame) -> NDArray[Any]:
        rows = np.empty(events.height, self.kind)
        for column in events.select(self._flat):
            rows[column.name] = column.to_numpy()
        return rows

    def unpack(self, rows: NDArray[Any]) -> pl.DataFrame:
        flat = pl.DataFrame({name: np.ascontiguousarray(rows[name]) for name in self.kind.names or ()})
        return flat.select(_restore(pl.col(name), name, kind) for name, kind in self._schema.items())


def _flatten(column: pl.Expr, name: str, kind: pl.DataType) -> list[pl.Expr]:
    if kind == pl.Int128:
        high = (column // pl.lit(_WIDE, pl.Int128)).cast(pl.Int64)
        return [column.cast(pl.UInt64, wrap_numerical=True), high.alias(f"high:{name}")]
    if isinstance(kind, pl.Categorical):
        return [column.to_physical().cast(pl.Int32).fill_null(-1)]
    return [column]


def _restore(column: pl.Expr, name: str, kind: pl.DataType) -> pl.Expr:
    if kind == pl.Int128:
        return column.cast(pl.Int128) + pl.col(f"high:{name}").cast(pl.Int128) * pl.lit(_WIDE, pl.Int128)
    if isinstance(kind, pl.Categorical):
        return column.cast(pl.UInt32, strict=False).cat.to(kind)
    return column
