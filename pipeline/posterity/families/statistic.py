"""The half of a family that the ledger sees: which values it reads, and the integers that it sums."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

import polars as pl

Kind = Literal["flag", "count", "real", "label"]


class Input(NamedTuple):
    """One value of an observation. It reaches the family as an Int128.

    A `flag` is 0 or 1, a `count` a whole number from 0, a `label` a position in the metric's `categories`, and a
    `real` the value times 10^decimals, below 10^24 in size. With neither field nor constant, the value is derived
    from the impression's counted outcomes: whether there is any (`flag`), or their number (`count`).
    """

    setting: str
    kind: Kind
    field: str | None = None
    constant: int | None = None
    """Already scaled."""


class Statistic(ABC):
    """T(x), as exact integers."""

    @property
    @abstractmethod
    def inputs(self) -> Sequence[Input]:
        """The values of one observation, in the order in which the methods below take them."""

    def impossible(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        """For each reason to skip an observation, the rows to which it applies."""
        return {}

    @abstractmethod
    def statistics(self, *values: pl.Expr) -> dict[str, pl.Expr]:
        """Integers below 10^25 in size, `n` first, so that 10^13 of them add up within 128 bits.

        They are evaluated on possible observations only. The names are part of the stored formats.
        """
