"""What the reader of each format is told, and what it yields."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from posterity.config.sources import FILE_SETTINGS
from posterity.errors import ConfigError
from posterity.events.batch import Batch
from posterity.events.decode import Decoder
from posterity.events.fields import matching, roots_of
from posterity.events.json_values import JsonParser


class Part(NamedTuple):
    """Consecutive records of a file."""

    first_row: int
    """From 1. In JSON Lines and CSV, this is the row that an editor or a spreadsheet shows."""
    size: int
    done: int
    """How many of the file's bytes have been read."""
    load: Callable[[], Batch]
    """The part of the work that can run beside other parts'."""


@dataclass(frozen=True)
class Request:
    """What is wanted from a topic's files. The settings are those of `FILE_SETTINGS`."""

    json: JsonParser
    fields: list[str] = field(default_factory=list)
    every_column: bool = True
    numbers: dict[str, str] = field(default_factory=dict)
    """The kind of each field that is read as a flag, a count or a real number."""
    format: str | None = None
    delimiter: str | None = None
    columns: list[str] | None = None
    encoding: str | None = None
    decimal: str | None = None
    totals: bool | None = None

    @classmethod
    def of(cls, decoder: Decoder, every_column: bool) -> "Request":
        settings: dict[str, Any] = {}
        for name in FILE_SETTINGS:
            stated = [value for reader in decoder.readers if (value := getattr(reader.source, name)) is not None]
            if any(value != stated[0] for value in stated):
                raise ConfigError(f'The sources of the topic "{decoder.topic}" differ in their setting of {name}.')
            settings[name] = stated[0] if stated else None
        readings = [reading for reader in decoder.readers for reading in reader.values]
        numbers: dict[str, str] = {reading.field: reading.kind for reading in readings if reading.kind != "label"}
        return cls(decoder.json, decoder.fields, every_column, numbers, **settings)

    def wanted(self, columns: list[str]) -> list[str]:
        """The columns to read: at least one, so that rows can be counted."""
        mapped = {matching(root, columns) for root in roots_of(self.fields)}
        return [column for column in columns if self.every_column or column in mapped] or columns[:1]

    def as_mapped(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with its columns spelled as in the config."""
        roots = roots_of(self.fields)
        found = {root: column for root in roots if (column := matching(root, frame.columns)) is not None}
        columns = [
            column.alias(name)
            for column in frame
            for name in [root for root in found if found[root] == column.name] or [column.name]
        ]
        return pl.DataFrame(columns)
