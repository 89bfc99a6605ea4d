"""Some rows of a CSV file."""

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
