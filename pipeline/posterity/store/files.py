"""A ledger as one Parquet file: a struct column for each table, which is null in the rows of the others."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from posterity.config import parse_config
from posterity.errors import InputError
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import Shape, shapes_of
from posterity.store.cursor import KEPT_SCHEMA

FORMAT = 1
EXACT = pl.Decimal(38, 0)
"""The widest integer that Parquet and Arrow have a standard type for. A sum that does not fit is an error."""
_METADATA_KEY = "posterity"
_KEPT = "$kept"


class _Versioned(msgspec.Struct):
    format: int


class _Header(_Versioned):
    config: dict[str, Any]
    tallies: dict[str, int]
    rows: dict[str, int]
    """The height of each table, in the order of the file. Kept records follow them."""


def write_ledger(ledger: Ledger, path: str | PathLike[str], kept: pl.DataFrame | None = None) -> None:
    """Write a ledger, and the records set aside from it. The path then holds the whole new file or what it held."""
    names = sorted(ledger.shapes)
    header = _Header(
        FORMAT,
        msgspec.to_builtins(ledger.config),
        {name: count for name, count in sorted(ledger.tallies.items()) if count},
        {name: ledger.tables[name].height for name in names},
    )
    tables = [_nested(name, ledger.shapes[name], ledger.tables[name]) for name in names]
    records = KEPT_SCHEMA.to_frame() if kept is None else kept.select(*KEPT_SCHEMA)
    rows = pl.concat([*tables, records.to_struct(_KEPT).to_frame().lazy()], how="diagonal")
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"The ledger cannot be written to {path}, which is not a plain file.")
    draft = target.with_name(f".posterity-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            rows.sink_parquet(file, metadata={_METADATA_KEY: msgspec.json.encode(header).decode()})
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"The ledger cannot be written to {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def read_ledger(path: str | PathLike[str]) -> Ledger:
    """The ledger in a file, with the config under which it was counted."""
    with _opened(path) as (header, rows):
        config = parse_config(header.config)
        shapes, tables, start = shapes_of(config), {}, 0
        for name, height in header.rows.items():
            tables[name] = rows.select(name).slice(start, height).unnest(name).cast(shapes[name].schema).collect()
            start += height
    return Ledger.of(config, tables, header.tallies)


def read_kept(path: str | PathLike[str]) -> pl.DataFrame:
    """The records that were set aside when the ledger in a file was counted."""
    with _opened(path) as (header, rows):
        return rows.select(_KEPT).slice(sum(header.rows.values())).unnest(_KEPT).collect()


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[tuple[_Header, pl.LazyFrame]]:
    """Read in one go, so that a file replaced meanwhile is not seen half old and half new."""
    try:
        content = Path(path).read_bytes()
        yield _header(path, pl.read_parquet_metadata(content)), pl.scan_parquet(content)
    except FileNotFoundError:
        raise InputError(f"There is no ledger at {path}: write one with posterity replay --out.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read as a ledger: {error.strerror or error}.") from None
    except (pl.exceptions.PolarsError, msgspec.MsgspecError, KeyError):
        raise InputError(f"{path} is damaged, or is not a ledger written by posterity replay --out.") from None


def _nested(name: str, shape: Shape, cells: pl.DataFrame) -> pl.LazyFrame:
    """Sorted, so that equal ledgers make equal files and neighbouring keys compress together."""
    ordered = cells.select(pl.col(list(shape.schema))).sort(list(shape.keys))
    return ordered.cast(dict.fromkeys(shape.sums, EXACT)).to_struct(name).to_frame().lazy()


def _header(path: str | PathLike[str], metadata: dict[str, str]) -> _Header:
    if _METADATA_KEY not in metadata:
        raise InputError(f"{path} is Parquet but not a ledger: fold events into one with posterity replay --out.")
    if (found := msgspec.json.decode(metadata[_METADATA_KEY], type=_Versioned).format) != FORMAT:
        raise InputError(f"{path} is a ledger of format {found}, and this version of Posterity reads format {FORMAT}.")
    return msgspec.json.decode(metadata[_METADATA_KEY], type=_Header)
