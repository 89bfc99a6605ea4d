"""The ledger: tables of exact integers that add and subtract."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.ledger.digest import digest_of
from posterity.ledger.shapes import Shape, shapes_of

RECORD_TALLIES = ("accepted", "duplicate", "ignored", "rejected", "late")
"""Every event ends in exactly one of these. Beside them stand `unmatched`, `conflicting`, `outside:METRIC` and
`skipped:METRIC:REASON`."""


@dataclass(frozen=True, eq=False)
class Ledger:
    """Sufficient statistics by metric, key and bucket. `posterity.ledger.shapes` describes the tables.

    A table has at most one row for a key and bucket, none that is all zero, and no particular order.
    """

    config: Config
    shapes: Mapping[str, Shape]
    tables: Mapping[str, pl.DataFrame]
    tallies: Counter[str]

    @classmethod
    def of(
        cls, config: Config, tables: Mapping[str, pl.DataFrame] | None = None, tallies: Mapping[str, int] | None = None
    ) -> Self:
        """A ledger from tables that already have their shape. Those left out are empty."""
        shapes = shapes_of(config)
        empty = {name: shape.schema.to_frame() for name, shape in shapes.items()}
        return cls(config, shapes, empty | dict(tables or {}), Counter(tallies))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the non-zero cells in canonical form."""
        return digest_of(self.shapes, self.tables)

    @property
    def rows(self) -> int:
        return sum(table.height for table in self.tables.values())

    def plus(self, others: Sequence["Ledger"]) -> Self:
        """The sum with several ledgers, in one pass."""
        if any(
            other.config is not self.config and other.config.fingerprint != self.config.fingerprint for other in others
        ):
            raise ConfigError("These ledgers were counted under different definitions, so they cannot be added.")
        parts: list[Ledger] = [self, *others]
        tables = {name: _sum(shape, [part.tables[name] for part in parts]) for name, shape in self.shapes.items()}
        return replace(self, tables=tables, tallies=add_tallies(part.tallies for part in parts))

    def between(self, since_us: int | None = None, until_us: int | None = None) -> Self:
        """The buckets that start at or after `since_us` and before `until_us`, with the tallies unchanged."""
        bounds = [] if since_us is None else [pl.col("bucket") >= since_us]
        bounds += [] if until_us is None else [pl.col("bucket") < until_us]
        if not bounds:
            return self
        return replace(self, tables={name: table.filter(bounds) for name, table in self.tables.items()})

    def __add__(self, other: "Ledger") -> Self:
        return self.plus([other])

    def __sub__(self, other: "Ledger") -> Self:
        return self.plus([-other])

    def __neg__(self) -> Self:
        tables = {
            name: table.with_columns_seq(pl.col(self.shapes[name].sums) * -1) for name, table in self.tables.items()
        }
        return replace(self, tables=tables, tallies=Counter({name: -count for name, count in self.tallies.items()}))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ledger) and self.digest == other.digest

    def __repr__(self) -> str:
        cells = ", ".join(f"{name}: {self.tables[name].height} cells" for name in self.config.metrics)
        return f"<Ledger {self.config.name} ({cells})>"


def add_tallies(parts: Iterable[Mapping[str, int]]) -> Counter[str]:
    """The sum, with negative counts kept: `Counter.__add__` would drop them."""
    total: Counter[str] = Counter()
    for part in parts:
        total.update(part)
    return Counter({name: count for name, count in total.items() if count})


def _sum(shape: Shape, tables: list[pl.DataFrame]) -> pl.DataFrame:
    filled = [table for table in tables if table.height] or tables[:1]
    return filled[0] if len(filled) == 1 else shape.total(pl.concat(filled))
