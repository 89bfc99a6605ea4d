"""The one path from records to events, for the stream and for replay alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from posterity.errors import InputError
from posterity.events import limits
from posterity.events.batch import Batch, Group, Parsed, Parser, frame_batch, rows_except
from posterity.events.checks import FieldCheck, refuse_blanks
from posterity.events.fields import FrameFields, ObjectFields, roots_of
from posterity.events.json_values import JsonParser
from posterity.events.records import Decoded, Records
from posterity.events.source import SourceReader
from posterity.events.view import View
from posterity.ledger.layout import Layout

__all__ = ["Decoder", "Needs", "Parsed", "Parser"]

_REJECTED = pl.Schema({"row": pl.UInt32(), "reason": pl.String()})


class Needs(NamedTuple):
    """Which parts of a Kafka record, besides its value, some field reads."""

    keys: bool
    headers: bool
    timestamps: bool


class Decoder:
    """Decodes one topic. It keeps nothing between batches, so threads may share it."""

    def __init__(self, layout: Layout, topic: str, parse: Parser | None = None) -> None:
        self.layout, self.topic, self.parse = layout, topic, parse
        kinds = [kind for kind, source in layout.config.sources.items() if source.topic == topic]
        if not kinds:
            raise InputError(f'The config has no topic "{topic}"; its topics are {", ".join(layout.config.topics)}.')
        self.readers = [SourceReader(layout, kind) for kind in kinds]
        self.fields = list(dict.fromkeys(field for reader in self.readers for field in reader.fields))
        self.roots = roots_of(self.fields)
        """The top-level names that a parser must keep."""
        self.json = JsonParser(self.fields, [field for reader in self.readers for field in reader.lists])
        self._headers = [field for field in self.fields if field.startswith("$headers.")]
        self.needs = Needs("$key" in self.fields, bool(self._headers), "$timestamp" in self.fields)

    @property
    def optional_fields(self) -> set[str]:
        """Those that some of a topic's files may lack: lists, and values whose metric says what a blank means."""
        values = {reading.field for reader in self.readers for reading in reader.values if reading.missing}
        return values | {field for reader in self.readers for field in reader.lists}

    def records(self, batch: Records) -> Decoded:
        """Kafka records. Nothing in them raises, though the parser may."""
        return self.decode(self.batch_of(batch))[0]

    def frame(self, frame: pl.DataFrame) -> Decoded:
        """A data frame's rows. As with a file, an absent field or an ambiguous blank raises InputError."""
        batch = frame_batch(frame)
        if "$row" in self.fields:
            batch = Batch(batch.groups, {}, batch.content, {"$row": rows_except(frame.height) + 1})
        decoded, filled = self.decode(batch)
        check = FieldCheck(f'The frame for "{self.topic}"')
        check.add(batch, filled)
        check.finish()
        refuse_blanks(self.layout, decoded.events, "the frame", 1)
        return decoded

    def batch_of(self, records: Records) -> Batch:
        values = records.values
        if self.parse is None:
            group, failures = self.json.parse(values)
            groups = [group]
        else:
            groups, failures = self._groups_of(self.parse(values))
        return Batch(groups, failures, lambda rows: [values[row] or b"" for row in rows], self._context(records))

    def decode(self, batch: Batch) -> tuple[Decoded, dict[str, bool]]:
        """The outcome of every record; and for each field that was looked up, whether it had any value."""
        events, ignored = [pl.DataFrame(schema={**self.layout.schema, "row": pl.UInt32})], [rows_except(0)]
        rejected = [pl.DataFrame([list(batch.failures), list(batch.failures.values())], _REJECTED, orient="col")]
        filled: dict[str, bool] = {}
        for group in batch.groups:
            view = View.of(batch, group)
            takings = [reader.take(view, group) for reader in self.readers]
            for taken in takings:
                events.append(taken.events)
                rejected += taken.rejected
                filled |= {field: found or filled.get(field, False) for field, found in taken.filled.items()}
            if not any(taken.rows is group.rows for taken in takings):
                ignored.append(group.rows.filter(~group.rows.is_in(pl.concat(t.rows for t in takings).implode())))
        reasons = pl.concat(rejected).sort("row", maintain_order=True)
        kept = [content[: limits.RECORD_BYTES] for content in batch.content(reasons["row"].to_list())]
        reasons = reasons.with_columns(content=pl.Series(kept, dtype=pl.Binary))
        return Decoded(
            pl.concat([rows for rows in events if rows.height] or events, rechunk=True), pl.concat(ignored), reasons
        ), filled

    def _groups_of(self, parsed: Parsed) -> tuple[list[Group], dict[int, str]]:
        groups, failures = [], dict(parsed.failures)
        for positions, records in parsed.groups:
            rows = pl.Series("row", positions, dtype=pl.UInt32)
            if isinstance(records, pl.DataFrame):
                groups.append(Group(rows, FrameFields(records)))
            elif records and isinstance(records[0], Mapping):
                groups.append(Group(rows, ObjectFields(records)))
            else:
                texts: Any = records
                group, unparsed = self.json.parse(texts)
                groups.append(Group(rows.gather(group.rows), group.fields))
                failures |= {int(positions[row]): reason for row, reason in unparsed.items()}
        return groups, failures

    def _context(self, records: Records) -> dict[str, pl.Series]:
        context = {}
        if self.needs.keys and records.keys is not None:
            context["$key"] = pl.Series(records.keys, dtype=pl.Binary)
        if self.needs.timestamps and records.timestamps_ms is not None:
            stamps = pl.Series(records.timestamps_ms)
            context["$timestamp"] = stamps.set(stamps < 0, None).cast(pl.Datetime("ms", "UTC"))
        for field in self._headers if records.headers is not None else ():
            name = field.removeprefix("$headers.")
            context[field] = pl.Series([dict(pairs).get(name) for pairs in records.headers or ()], dtype=pl.Binary)
        return context
