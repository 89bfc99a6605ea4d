"""A ledger as bytes, for checkpoints and shares: MessagePack around a compressed Arrow IPC stream for each table."""

import msgspec
import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError, InputError
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import Shape, shapes_of
from posterity.store.files import EXACT

FORMAT = 1


class _Packed(msgspec.Struct):
    fingerprint: str
    tallies: dict[str, int]
    tables: dict[str, bytes]
    """Empty tables are left out."""


def pack(ledger: Ledger) -> bytes:
    """The cells and tallies, after one byte that gives the format."""
    tables = {name: _stream(ledger.shapes[name], cells) for name, cells in ledger.tables.items() if cells.height}
    return bytes([FORMAT]) + msgspec.msgpack.encode(_Packed(ledger.config.fingerprint, dict(ledger.tallies), tables))


def unpack(config: Config, content: bytes) -> Ledger:
    """The inverse of `pack`. Refuses a ledger that was counted under other definitions."""
    if content[0] != FORMAT:
        raise InputError(f"A stored ledger has format {content[0]}, and this version of Posterity reads {FORMAT}.")
    packed = msgspec.msgpack.decode(memoryview(content)[1:], type=_Packed)
    if packed.fingerprint != config.fingerprint:
        raise ConfigError(
            f'The stored ledger of "{config.name}" was counted under other definitions: '
            "put the config back, or give the changed pipeline a new name."
        )
    shapes = shapes_of(config)
    tables = {name: _cells(shapes[name], stream) for name, stream in packed.tables.items()}
    return Ledger.of(config, tables, packed.tallies)


def _stream(shape: Shape, cells: pl.DataFrame) -> bytes:
    narrow = pl.DataFrame([_narrow(cells[name]) if name in shape.sums else cells[name] for name in shape.schema])
    return narrow.rechunk().write_ipc_stream(None, compression="lz4", compat_level=pl.CompatLevel.oldest()).getvalue()


def _cells(shape: Shape, stream: bytes) -> pl.DataFrame:
    cells = pl.read_ipc_stream(stream)
    return pl.DataFrame([cells[name].cast(kind) for name, kind in shape.schema.items()])


def _narrow(sums: pl.Series) -> pl.Series:
    small = sums.cast(pl.Int64, strict=False)
    return sums.cast(EXACT) if small.has_nulls() else small
