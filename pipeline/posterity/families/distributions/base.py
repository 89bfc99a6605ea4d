"""What every distribution of one number offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.errors import ConfigError
from posterity.families.arrays import Array, Keyed, distinct, floats


@dataclass(frozen=True, eq=False)
class Distribution(Keyed, ABC):
    """One distribution for each key. Arguments broadcast against the keys, which are the last axis of a result.

    Whatever does not exist is NaN: everything about an improper distribution, or an infinite variance. No key's
    result depends on the other keys.
    """

    discrete: ClassVar[bool] = False
    """Whether it is of whole numbers. `log_pdf` is then the log of a probability."""

    positive: ClassVar[tuple[str, ...]] = ()
    """The parameters that must be above 0. Where one is not, all of them become NaN."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(getattr(self, name).min(initial=1) > 0 for name in self.positive):
            proper = np.logical_and.reduce([getattr(self, name) > 0 for name in self.positive])
            for name in self.positive:
                object.__setattr__(self, name, np.where(proper, getattr(self, name), np.nan))

    @abstractmethod
    def mean(self) -> Array: ...

    @abstractmethod
    def sd(self) -> Array: ...

    @abstractmethod
    def log_pdf(self, x: ArrayLike) -> Array: ...

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Array:
        """P(X <= x)."""

    @abstractmethod
    def sf(self, x: ArrayLike) -> Array:
        """P(X > x), with full precision where it is small."""

    @abstractmethod
    def quantile(self, p: ArrayLike) -> Array: ...

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        """One draw for each key, or `size` rows of them."""

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """Equal-tailed."""
        if not 0 < level < 1:
            raise ConfigError(f"The level must lie between 0 and 1, such as 0.95, not {level}.")
        rows, places = self.distinct_keys()
        low, high = self[rows].quantile(floats([[(1 - level) / 2], [(1 + level) / 2]]))
        return low[places], high[places]

    def unbounded(self) -> "Distribution":
        """The distribution of an increasing function of X whose values do not underflow: a logit, a log or X itself.

        Keys rank on this scale as they do on the original one, but without the ties that rounding to 0 or 1 makes.
        """
        return self

    def bounded(self, z: ArrayLike) -> Array:
        """X, from a value on the scale of `unbounded`."""
        return floats(z)

    def to_scipy(self) -> Any:
        """The frozen `scipy.stats` distribution. SciPy's own quantiles are wrong for some large parameters."""
        raise ConfigError(f"SciPy has no counterpart of the {type(self).__name__} distribution.")

    def distinct_keys(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """One key for each set of parameters, and each key's place among those. In a large metric, most keys share."""
        return distinct(*(column for values in self.arrays().values() for column in np.atleast_2d(values.T)))

    def _draws(self, size: int | None) -> tuple[int, ...]:
        return (len(self),) if size is None else (size, len(self))
