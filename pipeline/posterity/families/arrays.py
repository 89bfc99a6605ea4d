"""Records whose fields are arrays with one row for each key."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = int | slice | list[int] | NDArray[np.integer[Any]] | Mask


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


def per_row(values: Array, like: Array) -> Array:
    """One value for each key, shaped to multiply `like`, which may hold a vector or a matrix for each."""
    return values.reshape(values.shape + (1,) * (like.ndim - 1))


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Array:
    """The quotient where `bottom` is positive."""
    positive = floats(bottom) > 0
    return np.where(positive, floats(top) / np.where(positive, bottom, 1.0), otherwise)


def setting(**options: Any) -> Any:
    """Declares a field of a `Keyed` that all its keys share."""
    return field(metadata={"shared": True}, **options)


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
