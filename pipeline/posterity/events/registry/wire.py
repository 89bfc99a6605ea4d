"""Many binary records read in step: each operation advances every chosen record by one value."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Integers = NDArray[np.int64]

PADDING = bytes(16)
"""Follows the last record, so that a read may overrun before it is checked."""

_LONGEST_VARINT = 10


class Wire:
    """Records that lie in `data`, in order. Every `rows` is ascending. A record that fails reads as zeros after."""

    def __init__(self, data: bytes, starts: Integers, ends: Integers, damaged: str) -> None:
        self.at, self.ends = starts.copy(), ends
        self.failures: dict[int, str] = {}
        self.sound = np.ones(len(starts), bool)
        self._data, self._bytes, self._damaged = data, np.frombuffer(data, np.uint8), damaged

    def fail(self, rows: Integers, reason: str | None = None) -> None:
        self.failures |= dict.fromkeys(rows[self.sound[rows]].tolist(), reason or self._damaged)
        self.sound[rows] = False
        self.at[rows] = self.ends[rows]

    def longs(self, rows: Integers) -> Integers:
        """Zigzag varints."""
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
        number: Integers = (value >> np.uint64(1)).view(np.int64) ^ -(value & np.uint64(1)).view(np.int64)
        return number * self.sound[rows] if self.failures else number

    def choices(self, rows: Integers, count: int) -> Integers:
        """Varints that must be from 0 to `count` - 1."""
        chosen = self.longs(rows)
        self.fail(rows[(chosen < 0) | (chosen >= count)])
        return chosen * self.sound[rows]

    def fixed(self, rows: Integers, dtype: str) -> NDArray[np.generic]:
        size = np.dtype(dtype).itemsize
        at_every_byte = np.ndarray(len(self._data) - size + 1, dtype, self._data, strides=1)
        return at_every_byte[self.skip(rows, size)]

    def skip(self, rows: Integers, lengths: Integers | int) -> Integers:
        """Returns where each record was."""
        starts = self.at[rows]
        self.at[rows] = starts + lengths
        overrun = (lengths < 0) | (lengths > self.ends[rows] - starts)
        if overrun.any():
            self.fail(rows[overrun])
        return starts

    def since(self, rows: Integers, starts: Integers) -> pl.Series:
        """The bytes from `starts` to where each record now is."""
        bounds = np.append(np.column_stack([starts, self.at[rows]]), len(self._data))
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self._data)]
        with_gaps = pa.Array.from_buffers(pa.large_binary(), 2 * len(rows), buffers)
        return pl.Series(with_gaps).gather_every(2)
