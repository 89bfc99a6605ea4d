"""Finding the header and the delimiter of a table, below any title or comment lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from posterity.events.fields import loosely, roots_of
from posterity.events.files.part import Request

_DELIMITERS = "\t;,| "
_ROWS_SEARCHED = 100
_HEAD_BYTES = 2**20


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    end: int
    """The byte at which the data starts."""
    rows: int
    """How many rows come before the data."""


def find_header(block: bytes, request: Request) -> Header | None:
    """The row that names most of the mapped fields; failing that, the first one that is as wide as the data."""
    lines = list(islice(io.StringIO(block[:_HEAD_BYTES].decode(errors="surrogateescape"), newline=""), 1000))
    delimiters = request.delimiter or _DELIMITERS
    ranked = [ranking for delimiter in delimiters for ranking in _candidates(lines, delimiter, request)]
    return max(ranked, key=lambda ranking: ranking[0])[1] if ranked else None


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))


def _candidates(lines: list[str], delimiter: str, request: Request) -> Iterator[tuple[tuple[float, ...], Header]]:
    rows = list(islice(_rows(lines, delimiter), _ROWS_SEARCHED))
    widths = Counter(len(cells) for cells, _ in rows if any(cells) and not is_comment(cells[0]))
    if not widths:
        return
    width, agreeing = max(widths.items(), key=lambda item: (item[1], item[0]))
    evenness = agreeing / widths.total() if width > 1 else 0.5
    mapped = {loosely(name) for name in request.columns or roots_of(request.fields)}
    start = 0
    for number, (written, end) in enumerate(rows):
        cells = [cell.removeprefix("# ") for cell in written]  # numpy.savetxt writes its header as a comment.
        named = len(mapped & set(map(loosely, cells)))
        filled = sum(map(bool, cells))
        is_plain = bool(filled) and not is_comment(written[0])
        is_regular = is_plain and len(cells) >= width and (filled * 2 > width or filled + 1 == width > 1)
        if request.columns is not None:
            fits = is_plain and len(cells) == len(request.columns)
            header = Header(
                delimiter, request.columns, *((end, number + 1) if named == len(mapped) else (start, number))
            )
            yield (fits, delimiter != " ", evenness, -number), header
        elif filled:
            fit = (
                named,
                is_regular,
                delimiter != " " or len(cells) == width,
                evenness * (0.6 if delimiter == " " else 1),
            )
            yield (*fit, len(cells) == width, -number), Header(delimiter, _distinct(cells), end, number + 1)
        start = end


def _rows(lines: list[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the byte after it. A stray quote in a comment must not swallow the header."""
    plain = (line.replace('"', "") if is_comment(line) else line for line in lines)
    reader = csv.reader(
        (line.strip() if delimiter == " " else line for line in plain), delimiter=delimiter, skipinitialspace=True
    )
    end = taken = 0
    try:
        for cells in reader:
            end += len("".join(lines[taken : reader.line_num]).encode(errors="surrogateescape"))
            taken = reader.line_num
            yield [re.sub(r"[\ud800-\udfff]", "\ufffd", cell).strip() for cell in cells], end
    except csv.Error:
        return


def _distinct(names: list[str]) -> list[str]:
    """A repeated name is numbered wherever it stands, so that a mapping to it fails rather than picks one."""
    counts = Counter(names)
    return [name if name and counts[name] == 1 else f"{name or 'column'} ({at})" for at, name in enumerate(names, 1)]
