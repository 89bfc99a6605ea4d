"""Protobuf's encoding, which needs no schema to take apart: a message is a series of tagged entries."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from posterity.events.registry.wire import ITEMS, TOO_MANY, Integers, Wire

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5
_LENGTHS = np.array([0, 8, 0, -1, -1, 4, -1, -1])  # by wire type; groups are refused


class Entries(NamedTuple):
    rows: Integers
    tags: NDArray[np.uint64]
    varints: NDArray[np.uint64]
    """An entry's value, or if it is delimited, its length."""
    starts: Integers
    """Of the bytes that follow the varint."""

    @classmethod
    def scan(cls, wire: Wire, tag: int | None = None) -> Self:
        """The entries of all the wire's messages; or with a tag, the untagged items of packed lists."""
        going = np.flatnonzero(wire.at < wire.ends)
        found = [cls(going[:0], np.zeros(0, np.uint64), np.zeros(0, np.uint64), going[:0])]
        while going.size and len(found) <= ITEMS:
            tags = wire.varints(going) if tag is None else np.full(len(going), tag, np.uint64)
            types, varints = tags.view(np.int64) & 7, np.zeros(len(going), np.uint64)
            has_varint = (types == VARINT) | (types == DELIMITED)
            some = slice(None) if has_varint.all() else has_varint
            varints[some] = wire.varints(going[some])
            lengths = np.where(types == DELIMITED, varints.view(np.int64), _LENGTHS[types])
            lengths[tags < 8] = -1
            found.append(cls(going, tags, varints, wire.skip(going, lengths)))
            going = going[wire.at[going] < wire.ends[going]]
        wire.fail(going, TOO_MANY)
        entries = cls._joined(found)
        return entries if wire.sound.all() else entries.take(wire.sound[entries.rows])

    def take(self, which: Integers | NDArray[np.bool_]) -> Self:
        return type(self)(self.rows[which], self.tags[which], self.varints[which], self.starts[which])

    def tagged(self, tag: int) -> Self:
        """In the order of their bytes."""
        which = np.flatnonzero(self.tags == tag)
        return self.take(which[np.argsort(self.starts[which], kind="stable")])

    def unpacked(self, wire: Wire, tag: int) -> Self:
        """A list's numbers, whether each has an entry or several share one."""
        packs = self.tagged(tag & ~7 | DELIMITED)
        items = self.scan(packs.contents(wire), tag)
        items = items._replace(rows=packs.rows[items.rows])
        return self._joined([self.tagged(tag), items]).tagged(tag)

    def contents(self, wire: Wire) -> Wire:
        """Of delimited entries."""
        return wire.inner(self.rows, self.starts, self.starts + self.varints.view(np.int64))

    @classmethod
    def _joined(cls, parts: list[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))
