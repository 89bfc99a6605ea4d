"""Choosing the reader for a file."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import polars as pl
import pyarrow as pa

from posterity.errors import InputError
from posterity.events.batch import Batch, rows_except
from posterity.events.files.part import Part, Request
from posterity.events.files.paths import File
from posterity.events.files.streams import Opened, opened

_SUFFIX = re.compile(
    r".*\.(?:(?P<json>jsonl?|ndjson)|(?P<csv>[ct]sv)|(?P<parquet>parquet)|(?P<avro>avro))(\.\w+)?$", re.I
)
_OTHERS = {b"PK\x03\x04": "a ZIP archive or an Excel workbook", b"\xd0\xcf\x11\xe0": "an Excel workbook"}


def parts_of(file: File, request: Request) -> Iterator[Part]:
    """A file's records, with the fields that come from its path."""
    with _blaming(file), opened(file) as source:
        for part in _reader(_format_of(source, request))(source, request) if source.head else ():
            yield part._replace(load=partial(_with_context, part, file, request))


@contextmanager
def _blaming(file: File) -> Iterator[None]:
    try:
        yield
    except (OSError, csv.Error, pa.ArrowException, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise InputError(f"{file.name} cannot be read: {cause.rstrip('.')}.") from None


def _reader(format: str) -> Any:
    """Imported when needed, since each brings a library of its own."""
    return getattr(import_module(f"posterity.events.files.{format}_files"), f"{format}_parts")


def _format_of(source: Opened, request: Request) -> str:
    head, name = source.head, source.file.name
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.startswith(b"Obj\x01"):
        return "avro"
    if kind := next((kind for magic, kind in _OTHERS.items() if head.startswith(magic)), None):
        raise InputError(f"{name} is {kind}: unpack it, or save it as CSV.")
    if request.format is not None:
        return request.format
    if suffix := _SUFFIX.match(name):
        return next(format for format, found in suffix.groupdict().items() if found)
    return "json" if re.match(r"\s*(\{|\[\s*[{\]])", head.decode(json.detect_encoding(head), "ignore")) else "csv"


def _with_context(part: Part, file: File, request: Request) -> Batch:
    constants = file.partitions | {"$file": file.name}
    context = {
        field: pl.repeat(value, part.size, dtype=pl.String, eager=True)
        for field, value in constants.items()
        if field in request.fields or (request.every_column and field != "$file")
    }
    if "$row" in request.fields:
        context["$row"] = rows_except(part.size).cast(pl.Int64) + part.first_row
    with _blaming(file):
        return replace(part.load(), context=context)
