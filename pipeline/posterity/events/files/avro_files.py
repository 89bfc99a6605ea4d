"""Avro files. fastavro finds and decompresses the blocks; Polars, many times quicker, reads those of plain schemas."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import fastavro
import numpy as np
import polars as pl
from fastavro.write import Writer

from posterity.errors import InputError
from posterity.events.batch import Batch, Group, frame_batch, json_object, rows_except
from posterity.events.fields import ObjectFields
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened

_PART_ROWS, _PART_BYTES = 2**17, 2**23
_PRIMITIVES = ("boolean", "int", "long", "float", "double", "string", "bytes")
_PLAIN_LOGICAL_TYPES = (None, "date", "timestamp-millis", "timestamp-micros")


def avro_parts(source: Opened, request: Request) -> Iterator[Part]:
    first_row = 1
    for blocks in _runs_of_blocks(source):
        size = sum(block.num_records for block in blocks)
        yield Part(first_row, size, source.done(), partial(_load, blocks, request, source.file.name))
        first_row += size


def _runs_of_blocks(source: Opened) -> Iterator[list[Any]]:
    run: list[Any] = []
    rows = size = 0
    try:
        blocks: Any = fastavro.block_reader(_Unplaced(source.stream))  # type: ignore[arg-type]
        for block in blocks:
            run.append(block)
            rows, size = rows + block.num_records, size + block.bytes_.getbuffer().nbytes
            if rows >= _PART_ROWS or size >= _PART_BYTES:
                yield run
                run, rows, size = [], 0, 0
    except Exception as error:  # A damaged file fails in whichever codec or type it reaches first.
        raise _damaged(source.file.name, error) from None
    if rows:
        yield run


class _Unplaced:
    """fastavro asks where it is, which a pipe cannot say."""

    def __init__(self, stream: Any) -> None:
        self.read = stream.read

    def tell(self) -> int:
        return 0


def _load(blocks: list[Any], request: Request, name: str) -> Batch:
    schema = blocks[0].writer_schema
    try:
        if _is_plain(schema) and schema["type"] == "record":
            return frame_batch(request.as_mapped(_frame(blocks, schema)))
        named: dict[str, Any] = {}
        schema = fastavro.parse_schema(schema, named, _ignore_default_error=True)
        records = [record for block in blocks for record in block]
    except (Exception, pl.exceptions.PanicException) as error:
        raise _damaged(name, error) from None
    if "'float'" in str(named):
        records = [_narrowed(record, schema, named) for record in records]
    group = Group(rows_except(len(records)), ObjectFields(records))
    return Batch([group], {}, lambda rows: [json_object(records[row]) for row in rows])


def _frame(blocks: list[Any], schema: Any) -> pl.DataFrame:
    plain = io.BytesIO()
    writer = Writer(plain, schema)
    for block in blocks:
        writer.write_block(block)
    plain.seek(0)
    return pl.read_avro(plain)


def _is_plain(schema: Any) -> bool:
    if isinstance(schema, list):
        return len(schema) == 2 and "null" in schema and all(_is_plain(one) for one in schema if one != "null")
    if isinstance(schema, str):
        return schema in _PRIMITIVES
    if schema["type"] == "record":
        return bool(schema["fields"]) and all(_is_plain(field["type"]) for field in schema["fields"])
    if schema["type"] == "array":
        return _is_plain(schema["items"])
    return schema["type"] in (*_PRIMITIVES, "enum") and schema.get("logicalType") in _PLAIN_LOGICAL_TYPES


def _narrowed(value: Any, schema: Any, named: dict[str, Any]) -> Any:
    """fastavro widens a `float` of 0.1 to 0.10000000149. This gives it back its short form."""
    branches = schema if isinstance(schema, list) else [schema]
    resolved = [named.get(one, {"type": one}) if isinstance(one, str) else one for one in branches]
    kinds = {one["type"]: one for one in resolved}
    if isinstance(value, float) and "float" in kinds and "double" not in kinds:
        return float(str(np.float32(value)))
    if isinstance(value, list) and "array" in kinds:
        return [_narrowed(item, kinds["array"]["items"], named) for item in value]
    for one in resolved if isinstance(value, dict) else ():
        types = {field["name"]: field["type"] for field in one.get("fields", ())}
        if one["type"] == "map" or types.keys() == value.keys():
            return {name: _narrowed(inner, types.get(name) or one["values"], named) for name, inner in value.items()}
    return value


def _damaged(name: str, error: BaseException) -> InputError:
    return InputError(f"{name} cannot be read as Avro: {str(error).partition(chr(10))[0] or 'it ends early'}.")
