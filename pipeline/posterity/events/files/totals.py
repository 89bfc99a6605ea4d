"""An export may begin or end with the total of its other rows, which must not count twice."""

import math
import re
from collections.abc import Iterator

import polars as pl

from posterity.errors import InputError
from posterity.events.files.part import Request
from posterity.events.files.table import Table

_REASON = "the row is the total of the others"
_WORDS = r"(?:grand |overall )?tota(?:l|ls|le|al|ux)|sum|summ[ae]|summary|gesamt\w*|合計|合计|итого"
_LABEL = re.compile(rf"\W*(?:{_WORDS})\b", re.IGNORECASE)
_MENTION = re.compile(rf"\b(?:{_WORDS})\b", re.IGNORECASE)
_MOST_TOTALS = 20

Place = tuple[int, int]
"""One of the tables that hold the file's ends, and a row of its frame."""


def may_have_totals(request: Request) -> bool:
    return request.totals is not False and bool(request.numbers)


def without_totals(tables: Iterator[Table], request: Request, origin: str) -> Iterator[Table]:
    """The tables, with such rows moved to `unread`. The first is held back, as only the end shows what it holds."""
    file = _File(request, origin)
    for table in tables:
        yield from file.add(table)
    totals = (file.labelled_totals() or file.unlabelled_total()) if file.ends else []
    for number, table in enumerate(file.ends):
        yield _without(table, [row for end, row in totals if end == number])


class _File:
    """The sums of the numeric fields, and the first and last tables that have rows."""

    def __init__(self, request: Request, origin: str) -> None:
        self.request, self.origin = request, origin
        self.sums: dict[str, float] = {}
        self.rows = 0
        self.ends: list[Table] = []

    def add(self, table: Table) -> Iterator[Table]:
        """Yields a table once it is known to hold no end."""
        if table.frame.is_empty():
            yield table
            return
        self.rows += table.frame.height
        for field, total in self._sums_of(table.frame).items():
            self.sums[field] = self.sums.get(field, 0) + total
        if len(self.ends) == 2:
            yield self.ends.pop()
        self.ends.append(table)

    def labelled_totals(self) -> list[Place]:
        """The rows at either end that call themselves totals, if one adds up: ad consoles write several."""
        last = len(self.ends) - 1
        height = self.ends[last].frame.height
        places = list(
            {*self._labelled(0, range(self.ends[0].frame.height)), *self._labelled(last, range(height)[::-1])}
        )
        values = [self._values(place) for place in places]
        others = {field: total - sum(own[field] for own in values) for field, total in self.sums.items()}
        counts = {field for field, kind in self.request.numbers.items() if kind == "count"}
        for own in values if len(places) < self.rows else ():
            adding_up = {field for field in own if math.isclose(own[field], others[field])}
            if any(own[field] for field in adding_up) and adding_up >= {field for field in counts if own.get(field)}:
                return places
        return []

    def unlabelled_total(self) -> list[Place]:
        """A row that adds up is a total if it has no key. If it has one, and chance is unlikely, the user must say."""
        for place in (len(self.ends) - 1, self.ends[-1].frame.height - 1), (0, 0):
            own = {field: value for field, value in self._values(place).items() if value}
            if self.rows < 3 or not own or not all(math.isclose(2 * own[field], self.sums[field]) for field in own):
                continue
            table, largest = self.ends[place[0]], max(own.values())
            cells = table.frame.row(place[1], named=True)
            labels = [cells[field] or "" for field in self.request.fields if field in cells and field not in self.sums]
            is_nameless = all(label.strip(" -").lower() in ("", "all", "overall") for label in labels)
            if self.request.totals or (labels and is_nameless and largest > 1):
                return [place]
            if self.rows > 3 and largest >= (20 if len(own) > 1 else 1000):
                raise InputError(
                    f"Row {table.first_row + table.rows[place[1]]} of {self.origin} equals the sum of the other rows: "
                    "set the source's totals = true if it is their total, or totals = false to count it."
                )
        return []

    def _labelled(self, end: int, rows: range) -> Iterator[Place]:
        table = self.ends[end]
        for row in rows[:_MOST_TOTALS] if _MENTION.search(table.edges) else ():
            if not any(_LABEL.match(cell or "") for cell in table.cells(table.rows[row])):
                return
            yield end, row

    def _values(self, place: Place) -> dict[str, float]:
        return self._sums_of(self.ends[place[0]].frame.slice(place[1], 1))

    def _sums_of(self, frame: pl.DataFrame) -> dict[str, float]:
        numbers = [frame[field].cast(pl.Float64, strict=False) for field in self.request.numbers if field in frame]
        return {column.name: float(column.filter(column.is_finite()).sum()) for column in numbers}


def _without(table: Table, totals: list[int]) -> Table:
    if not totals:
        return table
    kept = ~table.rows.is_in(table.rows.gather(totals).implode())
    contents = {table.rows[row]: ",".join(cell or "" for cell in table.cells(table.rows[row])) for row in totals}
    unread = table.unread | {row: (_REASON, content.encode()) for row, content in contents.items()}
    return table._replace(rows=table.rows.filter(kept), frame=table.frame.filter(kept), unread=unread)
