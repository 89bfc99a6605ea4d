"""The half of a family that reading sees: a prior or a posterior, which are the same kind of thing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.families.arrays import Array, Keyed, Mask, ratio
from posterity.families.distributions.base import Distribution
from posterity.families.summary import Summary


@dataclass(frozen=True, eq=False)
class Belief(Keyed, ABC):
    """A conjugate distribution for each key. Its array fields are the parameters, by the names that `prior` uses.

    A belief of one key serves for a summary of any number. Methods that describe one number give a row for each key,
    or, where the family has `components`, a row for each component of the first key, then of the second, and so on.
    """

    @abstractmethod
    def update(self, seen: Any) -> Self:
        """The posterior after the observations in a `Summary`."""

    @abstractmethod
    def proper(self) -> Mask:
        """The keys for which this is a probability distribution."""

    def log_evidence(self, seen: Summary) -> Array:
        """The log probability of each key's observations, in the order seen. NaN where this is improper.

        Factors that depend on the data alone and that the ledger does not keep are left out: binomial coefficients,
        and the Poisson's exposure^x / x!. They cancel in every Bayes factor.
        """
        return self.baseline(seen) + self.relative_evidence(seen)

    def log_likelihood(self, seen: Summary, value: ArrayLike) -> Array:
        """As `log_evidence`, but given that the marginal's quantity is exactly `value`: a point null.

        Other unknowns, such as a normal's variance, keep the distribution that this gives them at that value.
        """
        return self.baseline(seen) + self.relative_likelihood(seen, value)

    @abstractmethod
    def baseline(self, seen: Any) -> Array:
        """The bulk of `log_evidence`, which is the same for every prior: usually the highest log likelihood."""

    @abstractmethod
    def relative_evidence(self, seen: Any) -> Array:
        """`log_evidence` less `baseline`. Take Bayes factors from these: at 10^12 trials the whole has too few
        digits left."""

    @abstractmethod
    def relative_likelihood(self, seen: Any, value: ArrayLike) -> Array:
        """`log_likelihood` less `baseline`."""

    @abstractmethod
    def marginal(self) -> Distribution:
        """The quantity that a report describes: a rate, a category's share, or the unknown mean."""

    @abstractmethod
    def predictive(self, count: float = 1) -> Distribution:
        """The total of `count` new observations: for `poisson`, of that much exposure; for `lognormal`, of logs."""

    def score(self) -> Distribution:
        """The quantity by which keys are compared and chosen. It differs from `marginal` for `lognormal`."""
        return self.marginal()

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        """A joint draw of all the unknowns of each key, by name."""

    def prior_share(self, seen: Summary) -> Array:
        """How much of each key's posterior would be owed to this prior; for rates, of the rarer count."""
        weight, observed = self.weights(seen)
        return ratio(weight, weight + observed)

    @abstractmethod
    def weights(self, seen: Any) -> tuple[Array, Array]:
        """What this prior and the observations each weigh, in one unit."""

    def columns(self) -> dict[str, Array]:
        """The parameters as a report's columns, with the rows of `marginal`."""
        return self.arrays()

    def settings(self, key: int = 0) -> Any:
        """One key's parameters as plain data, which `Family.parse_prior` reads back."""
        return {name: values[key].tolist() for name, values in self.arrays().items()}

    def to_scipy(self) -> Any:
        """The frozen `scipy.stats` distribution of the marginal."""
        return self.marginal().to_scipy()
