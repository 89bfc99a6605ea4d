"""The candidates for one source's events: records, or the items that they list."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from posterity.config.base import Not, Where
from posterity.events.batch import Batch, Group
from posterity.events.fields import Items
from posterity.events.text import canonical, canonical_settings


class View:
    """Columns by field, each read when first asked for."""

    def __init__(self, rows: pl.Series, read: Callable[[str], pl.Series]) -> None:
        self.rows = rows
        self.columns: dict[str, pl.Series] = {}
        self._read = read
        self._texts: dict[str, pl.Series] = {}

    @classmethod
    def of(cls, batch: Batch, group: Group) -> "View":
        def read(field: str) -> pl.Series:
            own = group.fields.column(field)
            if field not in batch.context or not own.has_nulls():
                return own
            context = batch.context[field].gather(group.rows)
            return context if own.null_count() == own.len() else canonical(own).fill_null(canonical(context))

        return cls(group.rows, read)

    def column(self, field: str) -> pl.Series:
        if field not in self.columns:
            self.columns[field] = self._read(field)
        return self.columns[field]

    def text(self, field: str) -> pl.Series:
        if field not in self._texts:
            self._texts[field] = canonical(self.column(field))
        return self._texts[field]

    def meets(self, where: Where) -> pl.Series:
        """Whether each row meets every condition. The empty text stands for a missing value."""
        met = pl.repeat(True, self.rows.len(), eager=True)
        for field, condition in where.items():
            values = condition.values if isinstance(condition, Not) else condition
            wanted = canonical_settings(values if isinstance(values, list) else [values])
            among = self.text(field).is_in(pl.Series(wanted, dtype=pl.String).implode(), nulls_equal=True)
            met &= ~among if isinstance(condition, Not) else among
        return met

    def filter(self, kept: pl.Series) -> "View":
        if kept.all():
            return View(self.rows, self.column)
        return View(self.rows.filter(kept), lambda field: self.column(field).filter(kept))

    def unnest(self, lists: Mapping[str, Items], clicked: Items | None, item: str) -> "View":
        """A row for each item. A record that has no lists of one length gets one row, in which `$position` is null."""
        first, *others = (items.lengths for items in lists.values())
        agreed = pl.all_horizontal(first.is_not_null(), *(first == lengths for lengths in others))
        parents, positions = _parents(pl.select(pl.when(agreed).then(first)).to_series())

        def read(field: str) -> pl.Series:
            if field == "$position":
                return positions
            if field == "$clicked" and clicked is not None:
                return _among(parents, read(item), clicked, f"item{item.removeprefix(next(iter(lists)))}")
            for name, items in lists.items():
                if f"{field}.".startswith(f"{name}."):
                    lengths = items.lengths.fill_null(0).cast(pl.Int64)
                    places = (lengths.cum_sum() - lengths).gather(parents) + positions - 1
                    return items.fields.column(f"item{field.removeprefix(name)}").gather(places)
            return self.column(field).gather(parents)

        return View(self.rows.gather(parents), read)


def _parents(lengths: pl.Series) -> tuple[pl.Series, pl.Series]:
    """For each item, its record and its position there, from 1."""
    counts = lengths.fill_null(1).to_numpy().astype(np.int64)
    parents = pl.Series(np.repeat(np.arange(len(counts), dtype=np.uint32), counts), dtype=pl.UInt32)
    positions = pl.Series(np.arange(1, len(parents) + 1) - np.repeat(counts.cumsum() - counts, counts))
    return parents, pl.select(pl.when(lengths.is_not_null().gather(parents)).then(positions)).to_series()


def _among(parents: pl.Series, shown: pl.Series, clicked: Items, inner: str) -> pl.Series:
    """Whether its record's second list names each item, by itself or in an object of the same shape."""
    names = canonical(clicked.fields.column(inner)).fill_null(canonical(clicked.fields.column("item")))
    named = pl.DataFrame({"parent": _parents(clicked.lengths.fill_null(0))[0], "name": names})
    pairs = pl.DataFrame({"parent": parents, "name": canonical(shown)})
    found = pairs.join(
        named.unique().with_columns(clicked=True), on=["parent", "name"], how="left", maintain_order="left"
    )["clicked"]
    is_list = clicked.lengths.is_not_null().gather(parents)
    return pl.select(pl.when(is_list).then(found.is_not_null().cast(pl.String)).otherwise(pl.lit("?"))).to_series()
