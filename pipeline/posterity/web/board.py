"""A report kept in memory, to be searched, sorted and paged, and patched as keys change."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from posterity.errors import ConfigError
from posterity.inference.estimates import estimate
from posterity.inference.notes import notes_of
from posterity.inference.options import Options
from posterity.inference.reports import report, skipped_warnings
from posterity.inference.warnings import warnings_of
from posterity.web.messages import Order
from posterity.web.snapshot import Changed, Snapshot


class Totals(NamedTuple):
    keys: int
    n: int
    pending: int


@dataclass(frozen=True)
class Board:
    frame: pl.DataFrame
    """Sorted by key, which is what breaks ties in any other order."""
    by: list[str]
    totals: Totals
    notes: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, snapshot: Snapshot, metric: str, options: Options) -> Self:
        found = report(snapshot.ledger, metric, options, snapshot.bases[metric])
        by = list(snapshot.ledger.config.metrics[metric].keys) if options.by is None else options.by
        return cls(found.frame, by, _totals(_per_key(found.frame, by)), found.notes, found.warnings)

    def patched(self, snapshot: Snapshot, metric: str, changed: Changed) -> "Board":
        """The plain report of a later snapshot, from the rows of the changed keys alone."""
        ledger, basis, frame = snapshot.ledger, snapshot.bases[metric], self.frame
        if changed.keys.height:
            kept = frame.join(changed.keys, on=self.by, how="anti", nulls_equal=True, maintain_order="left")
            frame = pl.concat([kept, estimate(ledger.config, metric, changed.cells, basis)], how="vertical_relaxed")
            frame = frame.sort(pl.selectors.by_name(*self.by), nulls_last=True, maintain_order=True)
        keys = _per_key(frame, self.by)
        notes = notes_of(ledger.config, metric, basis, int(keys["pending"].sum()))
        warnings = warnings_of(ledger.config, metric, ledger.tables[metric], basis, keys)
        return Board(frame, self.by, _totals(keys), notes, warnings + skipped_warnings(ledger, metric))

    @property
    def labels(self) -> list[str]:
        return _labels(self.frame)

    def page(self, search: str, sort: str, order: Order, offset: int, limit: int) -> tuple[pl.DataFrame, int]:
        """Some of the rows that match, and how many do. Nulls come last in either order."""
        if sort not in self.frame.columns:
            raise ConfigError(f'sort must be one of {", ".join(self.frame.columns)}, not "{sort}".')
        found = pl.DataFrame({"value": self.frame[sort]}).with_row_index("row")
        for word in set(search.lower().split()):
            found = found.filter(self._searched.gather(found["row"]).str.contains(word, literal=True))
        ranked = found.lazy().sort("value", "row", descending=[order == "descending", False], nulls_last=True)
        return self.frame[ranked.head(offset + limit).collect()["row"][offset:]], found.height

    @cached_property
    def _searched(self) -> pl.Series:
        blank = pl.repeat("", self.frame.height, dtype=pl.String)
        text = pl.concat_str(blank, pl.selectors.by_name(*self.labels), separator=" ", ignore_nulls=True)
        return self.frame.select(text.str.to_lowercase()).to_series()


def _labels(frame: pl.DataFrame) -> list[str]:
    return frame.columns[: frame.get_column_index("n")]


def _per_key(frame: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """A row for each key, where the report has one for each of a key's categories."""
    if _labels(frame) == by:
        return frame
    key = pl.selectors.by_name(*by) if by else pl.lit(0)
    return frame.group_by(key).agg(pl.col("n", "pending", "prior_share").min())


def _totals(keys: pl.DataFrame) -> Totals:
    return Totals(keys.height, int(keys["n"].cast(pl.Int128).sum()), int(keys["pending"].sum()))
