"""A ledger as one Parquet file: a struct column for each table, which is null in the rows of the others."""

import os
import secrets
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from posterity.config import parse_config
from posterity.errors import InputError
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import Shape, shapes_of

FORMAT = 1
EXACT = pl.Decimal(38, 0)
"""The widest integer that Parquet and Arrow have a standard type for. A sum that does not fit is an error."""
_METADATA_KEY = "posterity"


class _Versioned(msgspec.Struct):
    format: int


class _Header(_Versioned):
    config: dict[str, Any]
    tallies: dict[str, int]
    rows: dict[str, int]
    """The height of each table, in the order of the file."""


def write_ledger(ledger: Ledger, path: str | PathLike[str]) -> None:
    """Write a ledger. The path holds either what it held before or the whole new file, whatever happens."""
    names = sorted(ledger.shapes)
    header = _Header(
        FORMAT,
        msgspec.to_builtins(ledger.config),
        {name: count for name, count in sorted(ledger.tallies.items()) if count},
        {name: ledger.tables[name].height for name in names},
    )
    rows = pl.concat([_nested(name, ledger.shapes[name], ledger.tables[name]) for name in names], how="diagonal")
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
    try:
        content = Path(path).read_bytes()
        header = _header(path, pl.read_parquet_metadata(content))
        config = parse_config(header.config)
        shapes, tables, start = shapes_of(config), {}, 0
        for name, height in header.rows.items():
            cells = pl.scan_parquet(content).select(name).slice(start, height).unnest(name)
            tables[name] = cells.cast(shapes[name].schema).collect()
            start += height
    except FileNotFoundError:
        raise InputError(f"There is no ledger at {path}: write one with posterity replay --out.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read as a ledger: {error.strerror or error}.") from None
    except (pl.exceptions.PolarsError, msgspec.MsgspecError, KeyError):
        raise InputError(f"{path} is damaged, or is not a ledger written by posterity replay --out.") from None
    return Ledger.of(config, tables, header.tallies)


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
