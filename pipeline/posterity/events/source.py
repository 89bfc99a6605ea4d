"""One source's events, in the layout's columns."""

from typing import NamedTuple

import polars as pl

from posterity.config import Impressions, Outcome
from posterity.config.base import listed
from posterity.events import limits
from posterity.events.batch import Group
from posterity.events.known_keys import KNOWN_KEYS
from posterity.events.text import NESTED, canonical, digest, text_of
from posterity.events.times import check_format, read_times, why_no_time
from posterity.events.values import read_values
from posterity.events.view import View
from posterity.ledger.layout import ID, KEY, OWN_ID, Layout

_NOT_SINGLE = '"{}" is a list or an object, not one value'


class Taken(NamedTuple):
    """What one source took from a group of records."""

    events: pl.DataFrame
    rejected: list[pl.DataFrame]
    """`row` and `reason`."""
    rows: pl.Series
    """Of the events and the rejected alike."""
    filled: dict[str, bool]
    """For each field that was looked up, whether it had any value."""


class SourceReader:
    def __init__(self, layout: Layout, kind: str) -> None:
        self.layout = layout
        self.number = layout.sources[kind]
        self.source = source = layout.config.sources[kind]
        self.zone = source.timezone or layout.config.timezone
        check_format(source.time_format)
        is_outcome = isinstance(source, Outcome)
        ids = {ID: source.impression, OWN_ID: source.id} if isinstance(source, Outcome) else {ID: source.id}
        self.ids = {names: listed(fields) for names, fields in ids.items() if fields is not None}
        self.keys = {} if is_outcome else layout.keys
        self.wheres = {} if is_outcome else {to: layout.metrics[name].where for name, to in layout.wheres.items()}
        self.values = {reading: name for reading, name in layout.values.items() if reading.source == self.number}
        self.unnested = listed(source.unnest)
        self.clicked, self.item = (source.clicked, source.item) if isinstance(source, Impressions) else (None, None)

    @property
    def lists(self) -> list[str]:
        return self.unnested + listed(self.clicked)

    @property
    def fields(self) -> list[str]:
        """Every field that it reads."""
        fields = [*self.source.where, *self.source.identity, *listed(self.source.time), *self.keys, *self.lists]
        fields += [field for where in self.wheres.values() for field in where]
        return list(dict.fromkeys(fields + [reading.field for reading in self.values] + listed(self.item)))

    def candidates(self, records: View, group: Group) -> tuple[View, dict[str, bool]]:
        """The records or their items, before `where`; and for each list, whether it had any."""
        if not self.unnested:
            return records, {}
        lists = {field: group.fields.items(field) for field in self.lists}
        shown = {field: lists[field] for field in self.unnested}
        items = records.unnest(shown, lists.get(self.clicked or ""), self.item or self.unnested[0])
        return items, {field: listing.fields.height > 0 for field, listing in lists.items()}

    def take(self, records: View, group: Group) -> Taken:
        candidates, filled = self.candidates(records, group)
        view = candidates.filter(candidates.meets(self.source.where))
        events, rejected = self._events(view)
        looked_up = {field: candidates.columns[field] for field in self.source.where}
        looked_up |= {field: candidates.columns[field] for field in view.columns}
        filled = {field: column.count() > 0 for field, column in looked_up.items() if column.len()} | filled
        return Taken(events, rejected, view.rows, filled)

    def _events(self, view: View) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
        if view.rows.is_empty():
            return pl.DataFrame(schema={**self.layout.schema, "row": pl.UInt32}), []
        faults = _Faults(view.rows)
        if self.unnested:
            what = "is not a list" if len(self.unnested) == 1 else "is not a list as long as the others in unnest"
            faults.add(view.column("$position").is_null(), f'"{self.unnested[0]}" {what}')
        columns: dict[str, pl.Series] = {}
        for names, fields in self.ids.items():
            columns |= zip(names, digest([_id_part(view, field, faults) for field in fields]), strict=True)
        if self.source.time is not None:
            columns["time"] = self._times(view.column(self.source.time), faults)
        columns |= {name: _key(view, field, faults) for field, name in self.keys.items()}
        columns |= {name: view.meets(where) for name, where in self.wheres.items()}
        columns |= {name: read_values(view.column(reading.field), reading) for reading, name in self.values.items()}
        for name, dtype in self.layout.schema.items():
            if name not in columns:
                constant = self.number if name == "source" else None if dtype == KEY else 0
                columns[name] = pl.Series([constant]).cast(dtype).new_from_index(0, view.rows.len())
        events = pl.DataFrame({name: columns[name] for name in self.layout.schema} | {"row": view.rows})
        return events if faults.sound is None else events.filter(faults.sound), faults.rejected

    def _times(self, column: pl.Series, faults: "_Faults") -> pl.Series:
        time_us = read_times(column, self.source.time_format, self.zone)
        if time_us.has_nulls() and (unread := faults.first_of(time_us.is_null())).any():
            faults.add(unread, why_no_time(column.filter(unread), self.source.time or "", self.source.time_format))
        return time_us


class _Faults:
    """The first reason to reject each event."""

    def __init__(self, rows: pl.Series) -> None:
        self.rows = rows
        self.sound: pl.Series | None = None
        self.rejected: list[pl.DataFrame] = []

    def first_of(self, faulty: pl.Series) -> pl.Series:
        return faulty.fill_null(False) if self.sound is None else faulty.fill_null(False) & self.sound

    def add(self, faulty: pl.Series, reason: str | pl.Series) -> None:
        if faulty.any():
            faulty = self.first_of(faulty)
            self.rejected.append(self.rows.filter(faulty).to_frame("row").with_columns(reason=pl.lit(reason)))
            self.sound = ~faulty if self.sound is None else self.sound & ~faulty


def _id_part(view: View, field: str, faults: _Faults) -> pl.Series:
    text = view.text(field)
    faults.add(text == NESTED, _NOT_SINGLE.format(field))
    faults.add(text.is_null(), f'the id "{field}" is missing')
    return text


def _key(view: View, field: str, faults: _Faults) -> pl.Series:
    written = text_of(view.column(field))

    def tidy(unknown: pl.Series) -> pl.Series:
        text = canonical(written.gather(unknown))
        for faulty, reason in (
            (text == NESTED, _NOT_SINGLE.format(field)),
            (text.str.len_bytes() > limits.KEY_BYTES, f'the key "{field}" is longer than {limits.KEY_BYTES} bytes'),
            (text.str.contains("\0", literal=True), f'the key "{field}" holds a NUL character'),
        ):
            if faulty.any():
                faults.add(pl.repeat(False, len(written), eager=True).scatter(unknown, faulty), reason)
                text = text.scatter(faulty.arg_true(), None)
        return text

    return KNOWN_KEYS.keys(written, tidy)
