"""A Pareto family: how heavy is the tail of the values from some minimum up?

p(x | eta) = eta minimum^eta / x^(eta + 1) = exp(eta log(minimum / x) + log eta) / x
"""

from typing import Any, ClassVar

import numpy as np

from posterity.errors import ConfigError
from posterity.families.arrays import Array
from posterity.families.custom import ExponentialFamily
from posterity.families.logarithm import portable_log


class Pareto(ExponentialFamily):
    positive = True
    default_options: ClassVar[dict[str, Any]] = {"minimum": 1.0}

    def check(self) -> None:
        minimum = self.options["minimum"]
        if not isinstance(minimum, int | float) or not minimum > 0:
            raise ConfigError(f"options.minimum must be a number above 0, not {minimum!r}.")
        super().check()

    def statistic(self, x: Array) -> Array:
        minimum = self.options["minimum"]
        return np.where(x >= minimum, portable_log(minimum / x), np.nan)

    def log_normalizer(self, eta: Array) -> Array:
        return -np.log(eta)
