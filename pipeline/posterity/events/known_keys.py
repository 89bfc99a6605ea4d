"""Keys repeat, so most need neither tidying nor a place among the categories, only to be recognised."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.ledger.layout import KEY

_SLOT_BITS = 21


class KnownKeys:
    """A hash suggests a code, and the text confirms it. A wrong suggestion only costs time, so threads may race."""

    def __init__(self) -> None:
        self._codes = np.zeros(1 << _SLOT_BITS, np.uint32)
        self._known = pl.DataFrame({"text": [None], "key": [None]}, {"text": pl.String, "key": KEY})
        """By code, and then the null key."""
        self._count = self._missed = 0

    def keys(self, written: pl.Series, tidy: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """The key of each text. `tidy` is given the rows that were not recognised, and returns their keys' texts."""
        known, places = self._known, self._codes.take(_slots(written))
        np.minimum(places, known.height - 1, out=places)
        if written.has_nulls():
            places[written.is_null().to_numpy()] = known.height - 1
        unknown = written.ne_missing(known["text"].gather(pl.Series(places))).arg_true()
        if unknown.is_empty():
            return known["key"].gather(pl.Series(places))
        new = tidy(unknown).cast(KEY)
        self._learn(new.drop_nulls())
        places[unknown.to_numpy()] = np.arange(known.height, known.height + len(new))
        return pl.concat([known["key"], new], rechunk=len(known) < 4 * len(written)).gather(pl.Series(places))

    def _learn(self, keys: pl.Series) -> None:
        """The table of texts is made again once that is cheap beside the misses."""
        codes = keys.to_physical().to_numpy()
        self._codes[_slots(keys.cast(pl.String))] = codes
        self._count, self._missed = max(self._count, int(codes.max(initial=0)) + 1), self._missed + len(codes)
        if len(codes) and self._count >= self._known.height and self._missed > self._count // 2:
            every = pl.Series(np.arange(self._count, dtype=np.uint32)).extend_constant(None, 1).rechunk().cat.to(KEY)
            self._known, self._missed = pl.DataFrame({"text": every.cast(pl.String), "key": every}), 0


def _slots(texts: pl.Series) -> NDArray[np.int64]:
    slots: NDArray[np.uint64] = texts.hash().to_numpy() >> 64 - _SLOT_BITS
    return slots.view(np.int64)


KNOWN_KEYS = KnownKeys()
"""One for the process, as the categories are. They hold only keys that are tidy and within the limits."""
