"""Blocks as Kafka messages: a byte for the format, then MessagePack.

Live traffic makes many small blocks, and recovery reads them all. So columns are plain little-endian arrays, which
many messages can yield at the cost of joining their bytes.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import cramjam
import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.errors import ConfigError, PosterityError
from posterity.ledger.layout import KEY, Layout
from posterity.ledger.rows import RowFormat
from posterity.stream.blocks import OTHERS, Block, event_schema

VERSION = 1
MESSAGE_LIMIT = 8_000_000


class Message(msgspec.Struct, array_like=True, gc=False):
    fingerprint: str
    """The first digits of the config's."""
    marks: dict[str, int]
    backlog: bool
    """Whether intake had more waiting."""
    newest_us: int | None
    events: int
    others: int
    keys: int
    body: memoryview
    """A `_Body`, compressed by LZ4."""


class _Body(msgspec.Struct, array_like=True, gc=False):
    columns: list[memoryview]
    """Those of `RowFormat`. A key is a position in `keys`, or -1."""
    keys: str
    """Each followed by NUL, which no key holds."""
    others: list[list[Any]]


class Logged(NamedTuple):
    """A block as the topic holds it."""

    offset: int
    appended_ms: int
    value: bytes

    def message(self) -> Message:
        if self.value[0] != VERSION:
            raise PosterityError(f"The block topic holds format {self.value[0]}: upgrade this worker.")
        return _MESSAGES.decode(memoryview(self.value)[1:])


class Admitted(NamedTuple):
    message: Message
    floors: list[int]
    """The marks as they stood before it, for each of its origins. Rows below them are intake's repeats."""


_MESSAGES, _BODIES = msgspec.msgpack.Decoder(Message), msgspec.msgpack.Decoder(_Body)


def admit(logged: Logged, marks: dict[str, int]) -> Admitted:
    """Moves `marks` past the block."""
    message, floors = logged.message(), []
    for origin, end in message.marks.items():
        floors.append(marks.get(origin, 0))
        marks[origin] = max(end, floors[-1])
    return Admitted(message, floors)


def encode(layout: Layout, block: Block, backlog: bool = False) -> bytes:
    rows, fingerprint = _format(layout)
    columns, keys = rows.columns(block.events), pl.Series(dtype=pl.String)
    if layout.keys and block.events.height:
        used = np.sort(np.concatenate([columns[name] for name in layout.keys.values()]))
        used = used[np.diff(used, prepend=-1) != 0]
        keys = pl.Series(used.astype(np.uint32)).cat.to(KEY).cast(pl.String)
        positions = np.empty(used.max(initial=0) + 2, np.int32)
        positions[used], positions[-1] = np.arange(len(used)), -1
        columns |= {name: positions[columns[name]] for name in layout.keys.values()}
    body = _Body(
        [column.view(np.uint8).data for column in columns.values()],
        keys.str.join("\0").item() + "\0" if len(keys) else "",
        [column.to_list() for column in block.others] if block.others.height else [],
    )
    packed = memoryview(cramjam.lz4.compress_block(msgspec.msgpack.encode(body)))
    newest_us = int(columns["time"].max()) if block.events.height else None
    counts = (block.events.height, block.others.height, len(keys))
    return bytes([VERSION]) + msgspec.msgpack.encode(
        Message(fingerprint, dict(block.marks), backlog, newest_us, *counts, packed)
    )


def decode(layout: Layout, admitted: Sequence[Admitted]) -> Block:
    """One or more consecutive blocks as one, without intake's repeats."""
    rows, fingerprint = _format(layout)
    messages = [message for message, _ in admitted]
    if any(message.fingerprint != fingerprint for message in messages):
        raise foreign_topics(layout.config.name)
    bodies = [_BODIES.decode(memoryview(cramjam.lz4.decompress_block(message.body))) for message in messages]
    columns = {
        name: np.frombuffer(b"".join(pieces), rows.kind[name])
        for name, *pieces in zip(rows.kind.names or (), *(body.columns for body in bodies), strict=True)
    }
    heights = [message.events for message in messages]
    if layout.keys:
        keys = pl.Series(["".join(body.keys for body in bodies)]).str.split("\0")[0][:-1]
        codes = np.append(keys.cast(KEY).to_physical().to_numpy().view(np.int32), np.int32(-1))
        shift = _starts([message.keys for message in messages], heights)
        columns |= {
            name: codes[np.where(columns[name] < 0, -1, columns[name] + shift)] for name in layout.keys.values()
        }
    others = [[cell for body in bodies if body.others for cell in body.others[number]] for number in range(len(OTHERS))]

    marks = {origin: end for message in messages for origin, end in message.marks.items()}
    numbers = {origin: number for number, origin in enumerate(marks)}
    origins = np.array([numbers[origin] for message in messages for origin in message.marks], np.uint32)
    floors = np.array([floor for _, some in admitted for floor in some], np.int64)

    def without_repeats(frame: pl.DataFrame, counts: list[int]) -> pl.DataFrame:
        places = frame["origin"].to_numpy() + _starts([len(message.marks) for message in messages], counts)
        new = frame["offset"].to_numpy() >= floors[places]
        frame.replace_column(frame.get_column_index("origin"), pl.Series("origin", origins[places]))
        return frame if new.all() else frame.filter(new)

    return Block(
        marks,
        without_repeats(rows.frame(columns), heights),
        without_repeats(pl.DataFrame(others, OTHERS, orient="col"), [message.others for message in messages]),
    )


def foreign_topics(name: str) -> ConfigError:
    return ConfigError(
        f'The internal topics of "{name}" were written under other metrics or sources: '
        "give the changed pipeline a new name."
    )


def _starts(lengths: list[int], rows: list[int]) -> NDArray[np.int64]:
    """For each row of some messages, where its own message's part of a joined table starts."""
    return np.repeat(np.cumsum([0, *lengths[:-1]]), rows)


@functools.lru_cache(8)
def _format(layout: Layout) -> tuple[RowFormat, str]:
    return RowFormat(event_schema(layout)), layout.config.fingerprint[:12]
