"""Records whose fields are arrays with one row for each key."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = int | slice | list[int] | NDArray[np.integer[Any]] | Mask

SHARED = {"shared": True}
"""The metadata of a field of a `Keyed` that all its keys share."""


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


def per_row(values: Array, like: Array) -> Array:
    """One value for each key, shaped to multiply `like`, which may hold a vector or a matrix for each."""
    return values.reshape(values.shape + (1,) * (like.ndim - 1))


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Array:
    """The quotient where `bottom` is positive."""
    positive = floats(bottom) > 0
    return np.where(positive, floats(top) / np.where(positive, bottom, 1.0), otherwise)


@dataclass(frozen=True, eq=False)
class Keyed:
    """Fields are float arrays whose first axis runs over keys. A number, or a single row, stands for every key."""

    def __post_init__(self) -> None:
        given = {name: np.atleast_1d(floats(values)) for name, values in self.arrays().items()}
        keys = max((len(values) for values in given.values()), key=lambda length: length != 1)
        for name, values in given.items():
            rows = values if len(values) == keys else np.broadcast_to(values, (keys, *values.shape[1:]))
            object.__setattr__(self, name, rows)

    def arrays(self) -> dict[str, Array]:
        return {each.name: getattr(self, each.name) for each in fields(self) if "shared" not in each.metadata}

    def __len__(self) -> int:
        return len(next(iter(self.arrays().values())))

    def __getitem__(self, rows: Rows) -> Self:
        """Some of the keys. A single position gives a record of one key."""
        chosen = [rows] if isinstance(rows, int | np.integer) else rows
        return replace(self, **{name: values[chosen] for name, values in self.arrays().items()})

    def followed_by(self, *others: Self) -> Self:
        """These keys, then those of the others."""
        parts = [part.arrays() for part in (self, *others)]
        return replace(self, **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def in_chunks(function: Callable[..., Array], *arguments: ArrayLike, size: int = 8192) -> Array:
    """An elementwise function of broadcast arguments, given flat pieces that fit the processor's cache.

    It may return several rows, which become the first axis of the result.
    """
    spread = np.broadcast_arrays(*(floats(argument) for argument in arguments))
    flat = [np.ascontiguousarray(argument).ravel() for argument in spread]
    starts = range(0, max(len(flat[0]), 1), size)
    with np.errstate(all="ignore"):
        result = np.concatenate([function(*(each[at : at + size] for each in flat)) for at in starts], axis=-1)
    return result.reshape(result.shape[:-1] + spread[0].shape)


def distinct(*columns: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows that stand for all the others, and each row's place among them.

    One sort of a blend of the columns brings equal rows together. Now and then a row is listed twice.
    """
    order = np.argsort(sum(np.log(np.abs(each) + 1) * np.sqrt(2 + place) for place, each in enumerate(columns)))
    fresh = np.zeros(len(order), dtype=np.bool_)
    fresh[:1] = True
    for each in columns:
        bits = each[order].view(np.int64)
        fresh[1:] |= bits[1:] != bits[:-1]
    places = np.empty_like(order)
    places[order] = np.cumsum(fresh) - 1
    return order[fresh], places
