"""A checkpoint: a whole copy of a partition, in pages that fit a Faust table.

A page's key is PARTITION/OFFSET/WRITER/PAGE/PAGES. It names its writer, so that a zombie overwrites nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import msgspec
import polars as pl

from posterity.config import Config
from posterity.errors import PosterityError
from posterity.ledger.ledger import Ledger
from posterity.store.cursor import KEPT_SCHEMA, Cursor
from posterity.store.packing import pack, unpack
from posterity.stream.forgetting import Forgetting
from posterity.stream.remembering import STRADDLERS

VERSION = 1
PAGE_BYTES = 900_000


class _Message(msgspec.Struct):
    cursor: Cursor
    forgetting: Forgetting
    ledger: bytes
    straddlers: bytes
    kept: bytes
    kept_from: int


class Checkpoint(NamedTuple):
    cursor: Cursor
    forgetting: Forgetting
    ledger: Ledger
    straddlers: pl.DataFrame
    kept: pl.DataFrame
    """Records set aside that Postgres may not have yet."""
    kept_from: int = 0
    """The block from which `kept` holds them all."""

    @classmethod
    def recover(cls, config: Config, log_id: str, partition: int, table: Mapping[bytes, bytes]) -> Self:
        """The newest complete checkpoint in a table, or else the start of the log."""
        copies: dict[tuple[int, str, int], list[bytes]] = defaultdict(list)
        for key in sorted(keys_of(partition, table), key=_parse):
            offset, writer, _, pages = _parse(key)
            copies[offset, writer, pages].append(table[key])
        complete = [pages for (_, _, count), pages in copies.items() if len(pages) == count]
        if not complete:
            empty = (Ledger.of(config), STRADDLERS.to_frame(), KEPT_SCHEMA.to_frame())
            return cls(Cursor(log_id=log_id), Forgetting(), *empty)
        data = b"".join(complete[-1])
        if data[0] != VERSION:
            raise PosterityError(f"The newest checkpoint has format {data[0]}: upgrade this worker.")
        message = msgspec.msgpack.decode(memoryview(data)[1:], type=_Message)
        straddlers = pl.read_ipc(message.straddlers)
        kept = pl.read_ipc(message.kept)
        return cls(
            message.cursor, message.forgetting, unpack(config, message.ledger), straddlers, kept, message.kept_from
        )

    def pages(self, partition: int, writer: str, page_bytes: int = PAGE_BYTES) -> dict[bytes, bytes]:
        """`writer` must be new each time."""
        straddlers, kept = (rows.write_ipc(None, compression="lz4").getvalue() for rows in (self.straddlers, self.kept))
        message = _Message(self.cursor, self.forgetting, pack(self.ledger), straddlers, kept, self.kept_from)
        data = bytes([VERSION]) + msgspec.msgpack.encode(message)
        starts = range(0, len(data), page_bytes)
        return {
            f"{partition}/{self.cursor.offset}/{writer}/{page}/{len(starts)}".encode(): data[start : start + page_bytes]
            for page, start in enumerate(starts)
        }


def superseded(partition: int, table: Iterable[bytes], pages: Iterable[bytes]) -> list[bytes]:
    """The keys that may go once all of `pages` are acknowledged. The newest complete checkpoint is never among them."""
    mine = _parse(next(iter(pages)))[:2]
    return [key for key in keys_of(partition, table) if _parse(key)[:2] < mine]


def keys_of(partition: int, table: Iterable[bytes]) -> list[bytes]:
    return [key for key in table if key.startswith(b"%d/" % partition)]


def _parse(key: bytes) -> tuple[int, str, int, int]:
    _, offset, writer, page, pages = key.decode().split("/")
    return int(offset), writer, int(page), int(pages)
