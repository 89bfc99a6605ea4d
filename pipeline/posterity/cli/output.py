"""Results on standard output; warnings and progress on standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import polars as pl
import polars.selectors as cs

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = r"^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"
_SIGNED_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?$"
_DIGITS = 4


def print_frame(frame: pl.DataFrame, format: str = "table") -> None:
    """Every row, as an aligned table, as CSV, or as a JSON array of objects."""
    frame = frame.with_columns(cs.float().fill_nan(None))
    if format == "table":
        print("\n".join(_table_lines(frame)))
        return
    sys.stdout.flush()
    out: Any = sys.stdout.buffer
    if format == "csv":
        _for_spreadsheets(frame).write_csv(out)
    else:
        frame.write_json(out)
        out.write(b"\n")
    out.flush()


def print_json(value: Any) -> None:
    print(msgspec.json.format(msgspec.json.encode(value), indent=2).decode())


def warn(text: str) -> None:
    print(f"warning: {printable(text)}", file=sys.stderr)


def note(text: str) -> None:
    """A remark beside a result, kept out of whatever reads the result."""
    print(printable(text), file=sys.stderr)


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """A bar on a terminal, and nothing elsewhere. Call what it yields with the work done so far and the total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def printable(text: str) -> str:
    r"""Text that cannot steer a terminal.

    >>> print(printable("a\x1b[2Jb\n"))
    a\x1b[2Jb\n
    """
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def readable(value: Any, digits: int = _DIGITS) -> str:
    """A cell of a table. Rounding never hides a value's size.

    >>> [readable(value) for value in (2e-6, 0.036667, 1234567.8, 12000, 0.999996, None)]
    ['2e-6', '0.03667', '1,234,568', '12,000', '0.999996', '-']
    """
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, list):
        return f"[{', '.join(readable(item, digits) for item in value)}]"
    if not isinstance(value, float):
        return printable(str(value))
    if 1000 <= abs(value) < 1e15:
        whole_digits = len(f"{abs(value):.0f}")
        return f"{value:,.{max(0, digits - whole_digits)}f}"
    text = f"{value:.{digits}g}"
    if text == "1" and value < 1:
        return readable(value, digits + 2)
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def _table_lines(frame: pl.DataFrame) -> Iterator[str]:
    digits = _digits_to_tell_apart(frame)
    columns = [_aligned(column, digits if column.name in ("mean", "low", "high") else _DIGITS) for column in frame]
    return ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _digits_to_tell_apart(frame: pl.DataFrame) -> int:
    """Enough significant digits that the two ends of every interval differ."""
    if not all(frame.schema.get(name) == pl.Float64 for name in ("low", "high")):
        return _DIGITS
    needed = (pl.col("high").abs() / (pl.col("high") - pl.col("low"))).log10().ceil() + 1
    return int(min(15, max(_DIGITS, frame.select(needed.filter(needed.is_finite()).max()).item() or 0)))


def _aligned(column: pl.Series, digits: int) -> list[str]:
    cells = [printable(column.name), *(readable(value, digits) for value in column.to_list())]
    widths = [len(cell) if cell.isascii() else _screen_width(cell) for cell in cells]
    widest = max(widths)
    if column.dtype.is_numeric():
        return [" " * (widest - width) + cell for cell, width in zip(cells, widths, strict=True)]
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]


def _screen_width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists as JSON, and an apostrophe before any text that a spreadsheet would run as a formula."""
    nested = [column for column in frame if column.dtype.is_nested()]
    frame = frame.with_columns(
        pl.Series(
            column.name, [None if cell is None else msgspec.json.encode(cell).decode() for cell in column.to_list()]
        )
        for column in nested
    )
    texts = frame.select(cs.string(include_categorical=True) | cs.enum())
    frame = frame.with_columns(_as_text(column.cast(pl.String)) for column in texts)
    frame.columns = _as_text(pl.Series(frame.columns, dtype=pl.String)).to_list()
    return frame


def _as_text(cells: pl.Series) -> pl.Series:
    if sys.stdout.isatty():
        cells = cells.map_elements(printable, pl.String)
    runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
    return ("'" + cells).zip_with(runs.fill_null(False), cells).alias(cells.name)
