"""The normal priors, on a logarithm. Evidence is that of the values themselves, and keys rank by their means."""

from dataclasses import dataclass

from posterity.families.arrays import Array
from posterity.families.conjugates.normal import NormalBelief, NormalInverseGammaBelief
from posterity.families.distributions.lognormal import LogNormal, MeanOfLognormal
from posterity.families.summary import Moments


@dataclass(frozen=True, eq=False)
class LogNormalBelief(NormalBelief):
    def baseline(self, seen: Moments) -> Array:
        return super().baseline(seen) - seen.n * seen.mean

    def score(self) -> LogNormal:
        mean = self.marginal()
        return LogNormal(mean.loc + self.sigma**2 / 2, mean.scale)


@dataclass(frozen=True, eq=False)
class LogNormalInverseGammaBelief(NormalInverseGammaBelief):
    def baseline(self, seen: Moments) -> Array:
        return super().baseline(seen) - seen.n * seen.mean

    def score(self) -> MeanOfLognormal:
        return MeanOfLognormal(self.mu, self.kappa, self.shape, self.scale)
