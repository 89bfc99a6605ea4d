"""The first records of a topic, and what each of their fields seems to be."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from posterity.errors import InputError
from posterity.events.batch import Parser, json_object, json_rows
from posterity.events.fields import ObjectFields
from posterity.events.files.formats import parts_of
from posterity.events.files.messages import values_of
from posterity.events.files.part import Request
from posterity.events.files.paths import find_files
from posterity.events.json_values import JsonParser, whole_object
from posterity.events.text import NESTED, canonical
from posterity.events.times import read_times

SAMPLE_RECORDS = 20_000
KEY_WORDS = (
    "variant|variation|version|arm|group|treatment|experiment",
    "ad|creative|items?|sku|product|headline",
    "campaign|origin|source|channel",
)
"""What users compare, the likeliest first."""

_FIELDS_STUDIED = 200
_YES_OR_NO = ["0", "1", "true", "false", "yes", "no", "y", "n"]
_CLOCKS = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p")


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    text: pl.Series
    """Canonical, a value per record."""

    def is_called(self, words: str) -> bool:
        """Whether one of the words in its name matches a pattern."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        return any(re.fullmatch(words, word) for word in re.findall(r"[^\W_]+", spaced))

    @cached_property
    def values(self) -> pl.Series:
        return self.text.drop_nulls()

    @cached_property
    def distinct(self) -> int:
        return self.values.n_unique()

    @cached_property
    def numbers(self) -> pl.Series | None:
        numbers = self.text.str.replace_all(r"^\p{Sc}", "").str.replace(",", ".").cast(pl.Float64, strict=False)
        return numbers if numbers.count() >= 0.95 * self.values.len() else None

    @property
    def is_flag(self) -> bool:
        return self.values.str.to_lowercase().is_in(_YES_OR_NO).all()

    @property
    def is_count(self) -> bool:
        return self.values.str.contains("^[0-9]+$").all()

    @property
    def is_id(self) -> bool:
        return self.is_called(r"(?:user|event|request|session|[ug]u)?id|key")

    @cached_property
    def time_formats(self) -> list[str | None]:
        """Those that fit it. None is the one that needs no setting."""
        is_named = self.is_called(r"(?:event)?time(?:stamp)?|ts|date(?:time)?|day|at|when|created|epoch|year|month")
        if self.numbers is not None and self.numbers.is_between(1500, 2200).all():
            return ["%Y"] if self.is_called("year") else []
        if self.numbers is not None and not (is_named and (self.numbers.abs() >= 10**7).all()):
            return []
        if self._fits(None):
            return [None]
        if not self.values.head(1).str.contains("^[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{2}").all():
            return []
        mark, year = re.findall(r"([/.-])([0-9]+)", self.values[0])[1]
        days = [mark.join([*order, "%Y" if len(year) == 4 else "%y"]) for order in (("%d", "%m"), ("%m", "%d"))]
        return [day + clock for day in days for clock in _CLOCKS if self._fits(day + clock)]

    def _fits(self, time_format: str | None) -> bool:
        some = (self.values.head(20), self.values)
        return all(read_times(values, time_format, "UTC").count() >= 0.9 * values.len() for values in some)


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct records: one that was delivered twice is here once."""

    topic: str
    records: list[dict[str, Any]]
    unnest: str | None = None
    is_repetitive: bool = False
    """So many records were alike that they are more likely separate events than second deliveries."""

    @cached_property
    def objects(self) -> ObjectFields:
        return ObjectFields(self.records)

    @cached_property
    def fields(self) -> list[Field]:
        """Those that hold single values."""
        fields = [Field(name, canonical(self.objects.column(name))) for name in self.objects.names[:_FIELDS_STUDIED]]
        return [field for field in fields if field.values.len() and not (field.text == NESTED).any()]

    @property
    def lists(self) -> dict[str, int]:
        """How many items each field that holds lists has in all."""
        items = {name: self.objects.items(name) for name in self.objects.names[:_FIELDS_STUDIED]}
        return {
            name: one.fields.height for name, one in items.items() if one.fields.height and not one.lengths.has_nulls()
        }

    def having(self, field: Field, value: str) -> "Sample":
        return replace(self, records=[self.records[row] for row in (field.text == value).arg_true()])

    def unnested(self, name: str) -> "Sample":
        items = self.objects.items(name)
        assert isinstance(items.fields, ObjectFields)
        unread = iter(items.fields.records)
        records = [
            record | {name: item, "$position": position}
            for record, length in zip(self.records, items.lengths, strict=True)
            for position, item in enumerate(islice(unread, length), 1)
        ]
        return replace(self, records=records, unnest=name)


def sample_of(topic: str, values: Iterable[bytes | None]) -> Sample:
    counts = Counter(islice(values, SAMPLE_RECORDS))
    records = [record for value in counts if (record := whole_object(value))]
    if not records:
        raise InputError(f'The sample of "{topic}" holds no record that can be read.')
    if 2 * sum(bool(re.fullmatch(r"-?[0-9][0-9 :.,/TZ+-]*(\(\d+\))?", name)) for name in records[0]) >= len(records[0]):
        raise InputError(
            f'The sample of "{topic}" seems to have no header: name its columns, as in --columns ad,click.'
        )
    return Sample(topic, records, is_repetitive=len(counts) < 0.95 * counts.total())


def file_values(paths: Sequence[str], columns: list[str] | None, encoding: str | None) -> Iterator[bytes]:
    """The records of some files as JSON."""
    for file in find_files(paths):
        for part in parts_of(file, Request(JsonParser([]), columns=columns, encoding=encoding)):
            yield from values_of(part.load(), SAMPLE_RECORDS)


def message_values(values: Sequence[bytes | None], parse: Parser | None) -> Iterator[bytes | None]:
    """Kafka values as JSON."""
    for _, records in [((), values)] if parse is None else parse(values).groups:
        if isinstance(records, pl.DataFrame):
            yield from json_rows(records)
        else:
            yield from (json_object(record) if isinstance(record, dict) else record for record in records)
