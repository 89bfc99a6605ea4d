"""An export's first or last row may be the total of the others, which must not count twice."""

import math
import re
from collections.abc import Iterator

import polars as pl

from posterity.errors import InputError
from posterity.events.files.part import Request
from posterity.events.files.table import Table

_REASON = "the row is the total of the others"
_LABEL = re.compile(
    r"\W*(?:(?:grand |overall )?tota\w*|sum|summ[ae]|summary|gesamt\w*|all|overall|合計|合计|итого)\b", re.I
)


def without_totals(tables: Iterator[Table], request: Request, origin: str) -> Iterator[Table]:
    """The tables, with such a row moved to `unread`. The first table comes last, as only the end shows what it holds."""
    if request.totals is False or not (request.numbers or request.totals):
        yield from tables
        return
    sums = _Sums(request, origin)
    ends: list[Table] = []
    for table in tables:
        if table.frame.is_empty():
            yield table
            continue
        sums.add(table)
        if len(ends) == 2:
            yield ends.pop()
        ends.append(table)
    for end in (-1, 0) if ends else ():
        if sums.is_total(ends[end], end):
            ends[end] = _without(ends[end], end)
            break
    yield from ends


class _Sums:
    def __init__(self, request: Request, origin: str) -> None:
        self.request, self.origin = request, origin
        self.sums: dict[str, float] = {}
        self.rows = 0

    def add(self, table: Table) -> None:
        self.rows += table.frame.height
        for field, numbers in self._numbers(table.frame).items():
            self.sums[field] = self.sums.get(field, 0.0) + float(numbers.sum())

    def is_total(self, table: Table, end: int) -> bool:
        """It is if it adds up and is labelled so. If it only adds up, beyond likely chance, the user must say."""
        row = table.frame.slice(end, 1)
        own = {field: numbers[0] for field, numbers in self._numbers(row).items() if numbers[0]}
        adding_up = [
            field for field in own if math.isclose(2 * own[field], self.sums[field], rel_tol=1e-12, abs_tol=0.0)
        ]
        cells = {name: (cell or "").strip() for name, cell in row.row(0, named=True).items()}
        is_labelled = any(_LABEL.match(cell) for cell in cells.values())
        if is_labelled and adding_up and self.rows > 1:
            return True
        if not adding_up or len(adding_up) < len(own) or self.rows < 3:
            return False
        labels = [cells[field] for field in self.request.fields if field in cells and field not in self.sums]
        if self.request.totals or (labels and not any(label.strip("-") for label in labels) and max(own.values()) > 1):
            return True
        if self.rows > 3 and max(own.values()) >= (20 if len(own) > 1 else 1000):
            raise InputError(
                f"Row {table.first_row + table.rows[end]} of {self.origin} equals the sum of the other rows: set the "
                "source's totals = true if it is their total, or totals = false to count it."
            )
        return False

    def _numbers(self, frame: pl.DataFrame) -> dict[str, pl.Series]:
        fields = [field for field in self.request.numbers if field in frame.columns]
        return {field: frame[field].str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None) for field in fields}


def _without(table: Table, end: int) -> Table:
    content = ",".join(cell or "" for cell in table.frame.row(end)).encode()
    kept = slice(None, -1) if end else slice(1, None)
    unread = table.unread | {int(table.rows[end]): (_REASON, content)}
    return table._replace(rows=table.rows[kept], frame=table.frame[kept], unread=unread)
