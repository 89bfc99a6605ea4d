"""Keys repeat, so most need neither tidying nor a place among the categories, only to be recognised."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.ledger.layout import KEY

_SLOT_BITS = 21


class KnownKeys:
    """A hash suggests a code, and the text confirms it. A wrong suggestion only costs time, so threads may race."""

    def __init__(self) -> None:
        self._codes = np.zeros(1 << _SLOT_BITS, np.uint32)
        self._texts = pl.Series([None], dtype=pl.String)
        """By code."""
        self._highest = self._missed = 0

    def recognise(self, written: pl.Series) -> tuple[pl.Series, pl.Series]:
        """A code for each text, and the rows in which it is not to be trusted."""
        texts, codes = self._texts, self._codes.take(_slots(written))
        guesses = pl.Series(np.minimum(codes, len(texts) - 1, out=codes))
        if written.has_nulls():
            guesses = guesses.scatter(written.is_null().arg_true(), None)
        return guesses, written.ne_missing(texts.gather(guesses)).arg_true()

    def learn(self, keys: pl.Series) -> None:
        """Keys that were not recognised. Their texts are fetched once that is cheap beside the misses."""
        keys = keys.drop_nulls()
        if keys.is_empty():
            return
        codes = keys.to_physical().to_numpy()
        self._codes[_slots(keys.cast(pl.String))] = codes
        self._highest, self._missed = max(self._highest, int(codes.max())), self._missed + len(codes)
        if self._highest >= len(self._texts) - 1 and self._missed > self._highest // 2:
            every = pl.Series(np.arange(self._highest + 1, dtype=np.uint32))
            self._texts, self._missed = every.cat.to(KEY).cast(pl.String), 0


def _slots(texts: pl.Series) -> NDArray[np.int64]:
    slots: NDArray[np.uint64] = texts.hash().to_numpy() >> 64 - _SLOT_BITS
    return slots.view(np.int64)


KNOWN_KEYS = KnownKeys()
"""One for the process, as the categories are. They hold only keys that are tidy and within the limits."""
