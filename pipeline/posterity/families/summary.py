"""Sufficient statistics as floats, in forms that can be weighted and pooled without losing precision."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.families.arrays import Array, Keyed, floats, per_row, ratio

Groups = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Summary(Keyed):
    """What was observed, a row for each key or cell. Unless a subclass says otherwise, every field is a plain sum."""

    n: Array

    def weighted(self, weights: ArrayLike) -> Self:
        """As if each row's observations had been seen `weights` times. Zero leaves no observation."""
        scale = np.atleast_1d(floats(weights))
        return replace(self, **{name: sums * per_row(scale, sums) for name, sums in self.arrays().items()})

    def pooled(self, groups: Groups, count: int) -> Self:
        """`count` rows, with row i of this added to row `groups[i]`.

        Floats are added in the order of the rows, so sort them first where the last bit matters.
        """
        return replace(self, **{name: _sum_by(groups, count, sums) for name, sums in self.arrays().items()})

    def total(self) -> Self:
        """All the rows as one."""
        return self.pooled(np.zeros(len(self), dtype=np.intp), 1)

    def __add__(self, other: Self) -> Self:
        """Row by row, for two summaries of the same length."""
        return self.followed_by(other).pooled(np.tile(np.arange(len(self)), 2), len(self))

    def matured(self, share: ArrayLike) -> Self:
        """The same outcomes from only `share` of the trials: the rest have not yet had time to give theirs."""
        return replace(self, n=self.n * floats(share))


@dataclass(frozen=True, eq=False)
class Trials(Summary):
    """For `bernoulli` and `binomial`."""

    successes: Array
    failures: Array

    def matured(self, share: ArrayLike) -> Self:
        failures = np.maximum(self.failures - self.n * (1 - floats(share)), 0)
        return replace(self, n=self.successes + failures, failures=failures)

    def as_counts(self) -> "Counts":
        return Counts(self.n, np.stack([self.successes, self.failures], axis=1))


@dataclass(frozen=True, eq=False)
class Counts(Summary):
    """For `categorical`: a column for each category."""

    counts: Array


@dataclass(frozen=True, eq=False)
class Arrivals(Summary):
    """For `poisson`."""

    events: Array
    exposure: Array

    def matured(self, share: ArrayLike) -> Self:
        return replace(super().matured(share), exposure=self.exposure * floats(share))


@dataclass(frozen=True, eq=False)
class Waits(Arrivals):
    """For `exponential`: each observation is an event, and its value the exposure."""

    def matured(self, share: ArrayLike) -> Self:
        return replace(self, n=self.n * floats(share), events=self.events * floats(share))


@dataclass(frozen=True, eq=False)
class Totals(Summary):
    """For a user's own family: the sum of T(x)."""

    sums: Array


@dataclass(frozen=True, eq=False)
class Moments(Summary):
    """For the normal families: the mean, 0 if there is none, and the sum of squared deviations from it.

    For vectors, `mean` has a column for each field and `scatter` is a matrix for each key.
    """

    mean: Array
    scatter: Array

    def weighted(self, weights: ArrayLike) -> Self:
        scaled = super().weighted(weights)
        return replace(scaled, mean=np.where(per_row(scaled.n, self.mean) > 0, self.mean, 0.0))

    def pooled(self, groups: Groups, count: int) -> Self:
        """Means are taken about that of each group's heaviest row, so that equal values keep a scatter of exactly 0."""
        n, heaviest = _sum_by(groups, count, self.n), np.zeros(count)
        np.maximum.at(heaviest, groups, self.n)
        anchors, leads = np.zeros((count, *self.mean.shape[1:])), self.n == heaviest[groups]
        anchors[groups[leads]] = self.mean[leads]
        offsets = self.mean - anchors[groups]
        shifts = ratio(_sum_by(groups, count, offsets * per_row(self.n, offsets)), per_row(n, offsets), 0.0)
        between = squared(offsets - shifts[groups]) * per_row(self.n, self.scatter)
        return replace(self, n=n, mean=anchors + shifts, scatter=_sum_by(groups, count, self.scatter + between))

    def matured(self, share: ArrayLike) -> Self:
        """The total and the scatter stay, which errs on the wide side: the zeros taken out added to the scatter."""
        kept = np.atleast_1d(floats(share))
        return replace(self, n=self.n * kept, mean=ratio(self.mean, per_row(kept, self.mean), 0.0))


def squared(deviations: Array) -> Array:
    """The square of each key's number, or the outer product of its vector."""
    return deviations**2 if deviations.ndim == 1 else deviations[:, :, None] * deviations[:, None, :]


def _sum_by(groups: Groups, count: int, values: Array) -> Array:
    columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
    sums = [np.bincount(groups, weights=column, minlength=count) for column in columns]
    return floats(np.stack(sums, axis=-1)).reshape(count, *values.shape[1:])
