"""A weighted choice between distributions."""

from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.families.arrays import SHARED, Array, Keyed, Rows, distinct, floats
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.search import continuous_quantile, discrete_quantile
from posterity.families.special import ordered_sum

Part = TypeVar("Part", bound=Keyed)


@dataclass(frozen=True, eq=False)
class Weighted(Keyed, Generic[Part]):
    """Several records of the same keys, with a weight for each record and key."""

    weight: Array
    """A column for each part."""
    parts: tuple[Part, ...] = field(metadata=SHARED)

    def __getitem__(self, rows: Rows) -> Self:
        return replace(self, weight=np.atleast_2d(self.weight[rows]), parts=tuple(part[rows] for part in self.parts))

    def followed_by(self, *others: Self) -> Self:
        parts = tuple(part.followed_by(*(other.parts[at] for other in others)) for at, part in enumerate(self.parts))
        return replace(self, weight=np.concatenate([each.weight for each in (self, *others)]), parts=parts)

    def average(self, values: list[Array]) -> Array:
        return ordered_sum(np.stack([weight * value for weight, value in zip(self.weight.T, values, strict=True)]))

    @np.errstate(divide="ignore", invalid="ignore")
    def log_average(self, logs: list[Array]) -> Array:
        terms = [np.log(weight) + log for weight, log in zip(self.weight.T, logs, strict=True)]
        return floats(np.logaddexp.reduce(terms))

    def pick(self, rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """Parts drawn by their weights."""
        return np.asarray((rng.random(shape)[..., None] > np.cumsum(self.weight, axis=1)[:, :-1]).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class Mixed(Weighted[Distribution], Distribution):
    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.parts[0].discrete

    def mean(self) -> Array:
        return self.average([part.mean() for part in self.parts])

    def sd(self) -> Array:
        mean = self.mean()
        return np.sqrt(self.average([part.sd() ** 2 + (part.mean() - mean) ** 2 for part in self.parts]))

    def log_pdf(self, x: ArrayLike) -> Array:
        return self.log_average([part.log_pdf(x) for part in self.parts])

    def cdf(self, x: ArrayLike) -> Array:
        return self.average([part.cdf(x) for part in self.parts])

    def sf(self, x: ArrayLike) -> Array:
        return self.average([part.sf(x) for part in self.parts])

    @np.errstate(invalid="ignore")
    def quantile(self, p: ArrayLike) -> Array:
        """It lies among those of the parts."""
        line = self.unbounded()
        ends = [part.quantile(p) for part in line.parts]
        if self.discrete:
            return discrete_quantile(self, p, self.average(ends))
        return self.bounded(continuous_quantile(line, p, self.average(ends), np.nan_to_num(np.ptp(ends, axis=0))))

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        draws = np.stack([part.draw(rng, size) for part in self.parts])
        return floats(np.take_along_axis(draws, self.pick(rng, self._draws(size))[None], axis=0)[0])

    def unbounded(self) -> "Mixed":
        return Mixed(self.weight, tuple(part.unbounded() for part in self.parts))

    def bounded(self, z: ArrayLike) -> Array:
        return self.parts[0].bounded(z)

    def distinct_keys(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return distinct(*self.weight.T, *(floats(part.distinct_keys()[1]) for part in self.parts))
