"""Reading one table of `prior`, with the reason for whatever is impossible in it."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from posterity.errors import ConfigError
from posterity.families.arrays import Array, floats

_LARGEST = 1e100


class Given:
    """The parameters as a user wrote them."""

    def __init__(self, table: Any, family: str, mixed: bool = False) -> None:
        if not isinstance(table, Mapping):
            raise ConfigError(f"a prior must be a table of parameters, or a list of such tables, not {table!r}.")
        self.table, self.family, self.mixed = table, family, mixed

    def expect(self, *names: str, hint: str = "") -> None:
        """Refuses any other parameter."""
        if strays := [name for name in self.table if name not in names and not (self.mixed and name == "weight")]:
            wanted = " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
            raise ConfigError(f'a {self.family} prior takes {wanted}{hint}, not "{strays[0]}".')

    def number(self, name: str) -> float:
        return float(self.array(name, (), "a finite number"))

    def positive(self, name: str) -> float:
        return self.above(name, 0)

    def above(self, name: str, bound: float) -> float:
        if (value := self.number(name)) <= bound:
            raise ConfigError(f"the prior's {name} must be above {bound:g}, not {value:g}.")
        return value

    def at_least(self, name: str, bound: float, proper_above: float = 0) -> float:
        """A parameter that may go down to where the prior is improper, but not in a mixture, whose weights need
        evidence."""
        if self.mixed:
            return self.above(name, proper_above)
        if (value := self.number(name)) < bound:
            raise ConfigError(f"the prior's {name} must be at least {bound:g}, not {value:g}.")
        return value

    def vector(self, name: str, length: int) -> Array:
        """A list, or one number for all its places."""
        shape = () if isinstance(self.table.get(name), Real) else (length,)
        return self.array(name, shape, f"a number or a list of {length}") * np.ones(length)

    def array(self, name: str, shape: tuple[int, ...], described: str) -> Array:
        if name not in self.table:
            raise ConfigError(f'the {self.family} prior lacks "{name}".')
        values = np.array(self.table[name], dtype=object)
        if values.shape != shape or not all(_is_finite(value) for value in values.flat):
            raise ConfigError(f"the prior's {name} must be {described}, not {self.table[name]!r}.")
        if any(abs(value) > _LARGEST or 0 < abs(value) < 1 / _LARGEST for value in values.flat):
            raise ConfigError(f"the prior's {name} must be between 1e-100 and 1e100 in size, not {self.table[name]!r}.")
        return floats(values)


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value < math.inf and not value <= -math.inf


def two_digits(values: Array) -> Array:
    """Rounded to two significant digits, so that a pooled prior seldom moves as a stream runs.

    >>> two_digits(np.array([0.003962, 1234.0])).tolist()
    [0.004, 1200.0]
    """
    return floats([float(f"{value:.1e}") for value in values.tolist()])
