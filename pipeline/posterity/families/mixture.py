"""A prior that is a weighted list of conjugate ones. Its posterior is another, reweighted by the evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.families.arrays import Array, Mask, floats
from posterity.families.belief import Belief
from posterity.families.distributions.base import Distribution
from posterity.families.distributions.mixed import Mixed, Weighted
from posterity.families.summary import Summary


@dataclass(frozen=True, eq=False)
class Mixture(Weighted[Belief], Belief):
    @classmethod
    def of(cls, weights: Sequence[float], parts: tuple[Belief, ...]) -> Self:
        """A prior of one key. The weights need not add up to 1."""
        return cls(floats([weights]) / sum(weights), parts)

    @np.errstate(divide="ignore")
    def update(self, seen: Summary) -> Self:
        logs = [part.relative_evidence(seen) for part in self.parts]
        weight = np.exp(np.log(self.weight) + np.stack(logs, axis=1) - self.log_average(logs)[:, None])
        return replace(self, weight=weight, parts=tuple(part.update(seen) for part in self.parts))

    def proper(self) -> Mask:
        return np.asarray(np.logical_and.reduce([part.proper() for part in self.parts]))

    def baseline(self, seen: Summary) -> Array:
        return self.parts[0].baseline(seen)

    def relative_evidence(self, seen: Summary) -> Array:
        return self.log_average([part.relative_evidence(seen) for part in self.parts])

    def relative_likelihood(self, seen: Summary, value: ArrayLike) -> Array:
        return self.log_average([part.relative_likelihood(seen, value) for part in self.parts])

    def marginal(self) -> Mixed:
        return self._mixed(lambda part: part.marginal())

    def score(self) -> Mixed:
        return self._mixed(lambda part: part.score())

    def predictive(self, count: float = 1) -> Mixed:
        return self._mixed(lambda part: part.predictive(count))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        draws, picked = [part.draw(rng) for part in self.parts], self.pick(rng, (len(self),))
        return {name: np.stack([each[name] for each in draws])[picked, np.arange(len(self))] for name in draws[0]}

    def weights(self, seen: Summary) -> tuple[Array, Array]:
        """The parts' shares, by their weights in the posterior."""
        shares = [part.prior_share(seen) for part in self.parts]
        share = Weighted(self.update(seen)._by_row(len(shares[0])), self.parts).average(shares)
        return share, 1 - share

    def columns(self) -> dict[str, Array]:
        """No one set of parameters describes a mixture, so the plain names are NaN and each part has its own."""
        parts = [part.columns() for part in self.parts]
        columns = {name: np.full_like(values, np.nan) for name, values in parts[0].items()}
        weights = self._by_row(len(next(iter(columns.values()))))
        for place, part in enumerate(parts):
            columns |= {
                f"{name}_{place + 1}": values for name, values in ({"weight": weights[:, place]} | part).items()
            }
        return columns

    def settings(self, key: int = 0) -> Any:
        weights = self.weight[key].tolist()
        return [{"weight": weight} | part.settings(key) for weight, part in zip(weights, self.parts, strict=True)]

    def _mixed(self, distribution_of: Callable[[Belief], Distribution]) -> Mixed:
        parts = tuple(distribution_of(part) for part in self.parts)
        return Mixed(self._by_row(len(parts[0])), parts)

    def _by_row(self, rows: int) -> Array:
        """A key's weights, once for each of its components."""
        return np.repeat(self.weight, rows // max(len(self), 1), axis=0)
