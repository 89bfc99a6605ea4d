"""Looking fields up by name, alike in data frames and in parsed objects."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import chain
from types import NoneType
from typing import Any, NamedTuple

import msgspec
import polars as pl

from posterity.events.text import number_text, scalar_text, text_of

_TYPES: dict[type, pl.DataType] = {int: pl.Int64(), float: pl.Float64(), bool: pl.Boolean(), bytes: pl.Binary()}
_LIST = msgspec.json.Decoder(list[Any], float_hook=number_text)


class Items(NamedTuple):
    """The lists in one field, laid end to end."""

    lengths: pl.Series
    """Per record. Null where the field holds something other than a list."""
    fields: "Fields"
    """A record for each item, which holds it under the name "item"."""


class Fields(ABC):
    """Some records. A field is a literal name first, else a dotted path."""

    height: int
    has_schema = False
    """Whether `names` also holds for the rest of the file."""

    @abstractmethod
    def column(self, field: str) -> pl.Series:
        """A value per record, of any type; null where the field is absent."""

    @abstractmethod
    def items(self, field: str) -> Items:
        """The items of a field that holds lists, or their JSON text."""

    @cached_property
    @abstractmethod
    def names(self) -> list[str]:
        """The path of every field that is there, if only with nulls."""

    def has(self, field: str) -> bool:
        return field in self.names


class FrameFields(Fields):
    """Records that are a frame's rows. `unread` may name columns of the file that the frame leaves out."""

    has_schema = True

    def __init__(self, frame: pl.DataFrame, unread: Sequence[str] = ()) -> None:
        self.frame, self.height, self.unread = frame, frame.height, unread

    def column(self, field: str) -> pl.Series:
        found = _find(self.frame, field)
        return pl.repeat(None, self.height, dtype=pl.String, eager=True) if found is None else found

    def items(self, field: str) -> Items:
        lists = self.column(field)
        if not isinstance(lists.dtype, pl.List | pl.Array):
            return items_of(lists.to_list())
        lists = lists.cast(pl.List(lists.dtype.inner))
        items = lists.explode(empty_as_null=False, keep_nulls=False)
        return Items(lists.list.len().fill_null(0), FrameFields(items.to_frame("item")))

    def has(self, field: str) -> bool:
        head, dot, rest = field.partition(".")
        path = f"{matching(head, self.frame.columns)}{dot}{rest}"
        return path in self.names or _find(self.frame, field) is not None

    @cached_property
    def names(self) -> list[str]:
        paths = [path for name, dtype in self.frame.schema.items() for path in _typed_paths(name, dtype)]
        return [*self.unread, *(path for path in paths if matching(path, self.unread) is None)]


class ObjectFields(Fields):
    """Records that are dictionaries."""

    def __init__(self, records: Sequence[Any]) -> None:
        self.records, self.height = records, len(records)

    def column(self, field: str) -> pl.Series:
        return series_of(follow(self.member, field))

    def items(self, field: str) -> Items:
        return items_of(follow(self.member, field))

    @cached_property
    def names(self) -> list[str]:
        return paths_in(self.records)

    def member(self, name: str) -> list[Any]:
        """Each record's value under one literal name."""
        return _members(self.records, name)


def series_of(values: list[Any]) -> pl.Series:
    """Python values as a typed column if they are of one type, and otherwise as their text, which reads the same."""
    if isinstance(next((value for value in values if value is not None), ""), str):
        with suppress(TypeError, OverflowError):
            return pl.Series(values, dtype=pl.String)
    kinds = set(map(type, values)) - {NoneType}
    if kinds == {datetime} and {value.tzinfo for value in values if value} == {UTC}:
        return pl.Series(values, dtype=pl.Datetime("us", "UTC"))
    if len(kinds) == 1 and (dtype := _TYPES.get(next(iter(kinds)))) is not None:
        with suppress(TypeError, OverflowError):
            return pl.Series(values, dtype=dtype)
    if kinds <= {int, str}:
        return pl.Series([value if value is None else str(value) for value in values], dtype=pl.String)
    return pl.Series([scalar_text(value) for value in values], dtype=pl.String)


def roots_of(fields: Iterable[str]) -> list[str]:
    """The top-level names under which some fields may stand."""
    return list(dict.fromkeys(name for field in fields for name in (field, field.partition(".")[0])))


def loosely(name: str) -> str:
    """A column's name without what spreadsheets and people change: case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def matching(name: str, columns: Sequence[str]) -> str | None:
    """The column of that name, else the only one that is loosely the same."""
    alike = [name] if name in columns else [column for column in columns if loosely(column) == loosely(name)]
    return alike[0] if len(alike) == 1 else None


def paths_in(records: Iterable[Any]) -> list[str]:
    """The dotted path of every field in some objects. Those in a list's items follow the list's name."""
    found: dict[str, None] = {}
    pending = [("", list(records))]
    for prefix, values in pending:
        values = [item for value in values for item in (value if type(value) is list else [value])]
        objects = [value for value in values if type(value) is dict]
        members: dict[str, list[Any]] = {}
        for name, value in chain.from_iterable(map(dict.items, objects)):
            members.setdefault(f"{prefix}{name}", []).append(value)
        found |= dict.fromkeys(members)
        pending += [(f"{path}.", inner) for path, inner in members.items()]
    return list(found)


def _members(records: Sequence[Any], name: str) -> list[Any]:
    return [record.get(name) if type(record) is dict else None for record in records]


def follow(member: Callable[[str], list[Any]], field: str) -> list[Any]:
    """A field's value in each object. `member` gives their values under one literal name."""
    literal = member(field)
    head, dot, rest = field.partition(".")
    if not dot or None not in literal:
        return literal
    nested = follow(partial(_members, member(head)), rest)
    if literal.count(None) == len(literal):
        return nested
    return [below if value is None else value for value, below in zip(literal, nested, strict=True)]


def items_of(values: list[Any]) -> Items:
    lists = [value if type(value) is list else _as_list(value) for value in values]
    lengths = pl.Series([None if items is None else len(items) for items in lists], dtype=pl.UInt32)
    return Items(lengths, _Listed(list(chain.from_iterable(filter(None, lists)))))


class _Listed(ObjectFields):
    def member(self, name: str) -> list[Any]:
        return list(self.records) if name == "item" else [None] * self.height


def _as_list(value: Any) -> list[Any] | None:
    if value is None or value == "":
        return []
    try:
        return _LIST.decode(value)
    except (TypeError, ValueError, RecursionError):
        return None


def _find(frame: pl.DataFrame, field: str, is_nested: bool = False) -> pl.Series | None:
    def named(name: str) -> pl.Series | None:
        found = name if is_nested else matching(name, frame.columns)
        return frame[found] if found is not None and found in frame.columns else None

    literal, (head, _, rest) = named(field), field.partition(".")
    if not rest or (literal is not None and not literal.has_nulls()) or (outer := named(head)) is None:
        return literal
    nested = None
    if isinstance(outer.dtype, pl.Struct):
        nested = _find(outer.struct.unnest(), rest, is_nested=True)
    elif isinstance(outer.dtype, pl.Map):
        key, value = (pl.element().struct.field(name) for name in ("key", "value"))
        nested = outer.map.entries().list.eval(value.filter(key.cast(pl.String) == rest)).list.last()
    if literal is None or nested is None:
        return nested if literal is None else literal
    return nested if literal.null_count() == literal.len() else text_of(literal).fill_null(text_of(nested))


def _typed_paths(name: str, dtype: Any) -> Iterator[str]:
    yield name
    while isinstance(dtype, pl.List | pl.Array):
        dtype = dtype.inner
    for inner in dtype.fields if isinstance(dtype, pl.Struct) else ():
        yield from _typed_paths(f"{name}.{inner.name}", inner.dtype)
