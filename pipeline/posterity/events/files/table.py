"""Some rows of a CSV file."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl


class Table(NamedTuple):
    first_row: int
    size: int
    """Blank and unread rows count too."""
    rows: pl.Series
    """The position of each row of `frame`, ascending."""
    frame: pl.DataFrame
    unread: dict[int, tuple[str, bytes]]
    """The reason and the content, by position."""
    cells: Callable[[int], Sequence[str | None]]
    """The cells of the row at a position, those of unmapped columns too. The first call is slow."""
    edges: str
    """The text at the start and at the end."""
