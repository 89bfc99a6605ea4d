"""A part of the window: rows appended to a file, and an index from their ids.

An index entry is the first 42 bits of an id's digest, then the row's number. Entries lie in sorted runs, merged
geometrically. A Bloom filter with three bits in one word turns away nearly every new id before any run is searched.
A sealed segment has one run, and holds nothing in memory.
"""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from posterity.stream.scratch import ScratchFile

ROW_BITS = 22
_ROW_MASK = np.uint64((1 << ROW_BITS) - 1)
_ROWS_PER_WORD = 4


class Probe(NamedTuple):
    """A batch of ids, prepared once for every segment."""

    entries: NDArray[np.uint64]
    """Sorted, with rows numbered from zero."""
    words: NDArray[np.intp]
    bits: NDArray[np.uint64]

    @classmethod
    def of(cls, digests: NDArray[np.uint64], capacity: int) -> Self:
        entries = digests & ~_ROW_MASK
        entries |= np.arange(len(digests), dtype=np.uint64)
        entries.sort()
        bits = np.zeros_like(entries)
        for shift in (ROW_BITS, ROW_BITS + 6, ROW_BITS + 12):
            bits |= np.uint64(1) << (entries >> shift & 63)
        word_bits = (capacity // _ROWS_PER_WORD).bit_length() - 1
        return cls(entries, (entries >> 64 - word_bits).view(np.intp), bits)


class Segment:
    """Holds up to `capacity` rows, a power of two."""

    def __init__(self, folder: Path, kind: np.dtype[Any], capacity: int, epoch: int) -> None:
        self.epoch = epoch
        self._folder = folder
        self._rows = ScratchFile(folder, kind, capacity)
        self._filter = np.zeros(capacity // _ROWS_PER_WORD, np.uint64)
        self._halvings = 0
        self._runs: list[NDArray[np.uint64]] = []

    def __len__(self) -> int:
        return self._rows.length

    def add(self, probe: Probe, rows: NDArray[Any]) -> None:
        self._runs.append(probe.entries + np.uint64(len(self)))
        self._rows.append(rows)
        starts = np.flatnonzero(np.diff(probe.words, prepend=-1))
        self._filter[probe.words[starts]] |= np.bitwise_or.reduceat(probe.bits, starts)
        while len(self._runs) > 1 and len(self._runs[-2]) < 2 * len(self._runs[-1]):
            self._merge(2)

    def find(self, probe: Probe) -> NDArray[Any]:
        """The rows of the probe's ids, and rarely that of another id with the same first bits."""
        likely = probe.entries[self._filter[probe.words >> self._halvings] & probe.bits == probe.bits] & ~_ROW_MASK
        likely = likely[np.diff(likely, prepend=np.uint64(1)) != 0]
        numbers = np.concatenate([_matches(run, likely) for run in self._runs]) & _ROW_MASK
        return self._rows.array.take(numbers.view(np.intp))

    def seal(self) -> None:
        """The filter shrinks to suit the rows, or a quiet epoch would take as much disk as a busy one."""
        self._merge(len(self._runs))
        self._halvings = max(1, len(self._filter) // len(self)).bit_length() - 1
        self._filter = np.bitwise_or.reduce(self._filter.reshape(-1, 1 << self._halvings), axis=1)
        index = ScratchFile(self._folder, np.dtype(np.uint64), len(self._filter) + len(self))
        index.append(self._filter)
        index.append(self._runs[0])
        self._filter, self._runs = index.array[: len(self._filter)], [index.array[len(self._filter) :]]

    def _merge(self, count: int) -> None:
        merged = np.concatenate(self._runs[-count:])
        merged.sort(kind="stable")  # which finds the runs and merges them
        self._runs[-count:] = [merged]


def _matches(run: NDArray[np.uint64], prefixes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    starts = np.searchsorted(run, prefixes)
    present = run[np.minimum(starts, len(run) - 1)] & ~_ROW_MASK == prefixes
    starts = starts[present]
    counts = np.searchsorted(run, prefixes[present] | _ROW_MASK, side="right") - starts
    places: NDArray[np.intp] = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return run[places]
