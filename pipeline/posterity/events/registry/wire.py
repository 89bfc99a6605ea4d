"""Many binary records read in step: each operation advances every chosen record by one value."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Integers = NDArray[np.int64]

PADDING = bytes(16)
"""Follows the last record, so that a read may overrun before it is checked."""

ITEMS = 20_000
NESTING_LEVELS = 100
TOO_MANY = f"the record lists more than {ITEMS:,} items"
TOO_DEEP = f"the record is nested more than {NESTING_LEVELS} levels deep"

_LONGEST_VARINT = 10


class Wire:
    """Records that lie in `data`, in order. Every `rows` is ascending. A record that fails reads as zeros after."""

    def __init__(self, data: bytes, starts: Integers, ends: Integers, damaged: str) -> None:
        self.at, self.ends = starts.copy(), ends
        self.failures: dict[int, str] = {}
        self.sound = np.ones(len(starts), bool)
        self._data, self._bytes, self._damaged = data, np.frombuffer(data, np.uint8), damaged
        self._outer: tuple[Wire, Integers] | None = None

    def inner(self, rows: Integers, starts: Integers, ends: Integers) -> "Wire":
        """Parts of these rows, as records of their own. A part that fails takes its row with it."""
        wire = Wire(self._data, starts, ends, self._damaged)
        wire._outer = (self, rows)
        return wire

    def fail(self, rows: Integers, reason: str | None = None) -> None:
        self.failures |= dict.fromkeys(rows[self.sound[rows]].tolist(), reason or self._damaged)
        self.sound[rows] = False
        self.at[rows] = self.ends[rows]
        if self._outer is not None and rows.size:
            self._outer[0].fail(self._outer[1][rows], reason)

    def varints(self, rows: Integers) -> NDArray[np.uint64]:
        at = self.at[rows]
        byte = self._bytes[at]
        value, lengths = (byte & 127).astype(np.uint64), np.ones(len(rows), np.int64)
        longer = np.flatnonzero(byte > 127)
        for place in range(1, _LONGEST_VARINT):
            if not longer.size:
                break
            some = slice(None) if longer.size == len(rows) else longer
            byte = self._bytes[at[some] + place]
            value[some] |= (byte & 127).astype(np.uint64) << np.uint64(7 * place)
            lengths[some] += 1
            longer = longer[byte > 127]
        lengths[longer] = -1
        self.skip(rows, lengths)
        if self.failures:
            value *= self.sound[rows]
        return value

    def longs(self, rows: Integers) -> Integers:
        return unzigzag(self.varints(rows))

    def choices(self, rows: Integers, count: int) -> Integers:
        """Varints that must be from 0 to `count` - 1."""
        chosen = self.longs(rows)
        self.fail(rows[(chosen < 0) | (chosen >= count)])
        return chosen * self.sound[rows]

    def fixed(self, rows: Integers, dtype: str) -> NDArray[np.generic]:
        return self.fixed_at(self.skip(rows, np.dtype(dtype).itemsize), dtype)

    def fixed_at(self, starts: Integers, dtype: str) -> NDArray[np.generic]:
        return np.ndarray(len(self._data) - 7, dtype, self._data, strides=1)[starts]

    def skip(self, rows: Integers, lengths: Integers | int) -> Integers:
        """Returns where the skipped bytes start."""
        starts = self.at[rows]
        self.at[rows] = starts + lengths
        overrun = (lengths < 0) | (lengths > self.ends[rows] - starts)
        if overrun.any():
            self.fail(rows[overrun])
            starts[overrun] = self.at[rows[overrun]]
        return starts

    def since(self, rows: Integers, starts: Integers) -> pl.Series:
        """The bytes from `starts` to where each record now is."""
        bounds = np.append(np.column_stack([starts, self.at[rows]]), len(self._data))
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self._data)]
        with_gaps = pa.Array.from_buffers(pa.large_binary(), 2 * len(rows), buffers)
        return pl.Series(with_gaps).gather_every(2)

    def rest(self, rows: Integers) -> pl.Series:
        return self.since(rows, self.skip(rows, self.ends[rows] - self.at[rows]))

    def text(self, rows: Integers, values: pl.Series) -> pl.Series:
        """Bytes of these rows, which must be UTF-8."""
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            text = pl.Series([value.decode(errors="replace") for value in values.to_list()], dtype=pl.String)
            self.fail(rows[(text.cast(pl.Binary) != values).to_numpy()], "the record is not valid UTF-8")
            return text


def unzigzag(varints: NDArray[np.uint64]) -> Integers:
    return (varints >> np.uint64(1)).view(np.int64) ^ -(varints.view(np.int64) & 1)
