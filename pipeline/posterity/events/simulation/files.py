"""Writes simulated events to a file, a batch at a time."""

from pathlib import Path
from typing import Any, Self

import polars as pl

from posterity.events.simulation.render import as_json


class EventFile:
    """A JSON Lines, CSV or Parquet file, by its suffix."""

    def __init__(self, path: Path) -> None:
        self._write = {".jsonl": self._json_lines, ".csv": self._csv, ".parquet": self._parquet}[path.suffix]
        self._file = path.open("wb")
        self._started = False
        self._parquet_writer: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            if self._parquet_writer:
                self._parquet_writer.close()

    def write(self, events: pl.DataFrame) -> None:
        if len(events) or not self._started:
            self._write(events)
            self._file.flush()
            self._started = True

    def _json_lines(self, events: pl.DataFrame) -> None:
        as_json(events).to_frame().write_csv(self._file, include_header=False, quote_style="never")

    def _csv(self, events: pl.DataFrame) -> None:
        events.write_csv(self._file, include_header=not self._started, datetime_format="%Y-%m-%dT%H:%M:%S%.3fZ")

    def _parquet(self, events: pl.DataFrame) -> None:
        from pyarrow.parquet import ParquetWriter

        table = events.to_arrow()
        if not self._started:
            repetitive = [name for name in events.columns if name != "time" and not name.endswith("id")]
            self._parquet_writer = ParquetWriter(self._file, table.schema, use_dictionary=repetitive)
        self._parquet_writer.write_table(table)
