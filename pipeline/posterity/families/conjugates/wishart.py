"""The distribution of a covariance matrix, with the mean known or unknown."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.errors import ConfigError
from posterity.families.arrays import SHARED, Array, Mask, floats, per_row, ratio
from posterity.families.belief import Belief
from posterity.families.conjugates.normal import blend, known
from posterity.families.distributions.gamma import InverseGamma
from posterity.families.distributions.normal import StudentT
from posterity.families.special import LOG_TAU
from posterity.families.summary import Moments, squared


@dataclass(frozen=True, eq=False)
class CovarianceBelief(Belief):
    """The covariance is InverseWishart(df, scale)."""

    df: Array
    scale: Array

    def proper(self) -> Mask:
        return (self.df > self._size - 1) & np.isfinite(_log_determinant(self.scale))

    def baseline(self, seen: Moments) -> Array:
        return floats(-seen.n * self._size / 2 * np.log(np.pi))

    def columns(self) -> dict[str, Array]:
        rows = {f"scale_{place + 1}": self.scale[:, :, place].ravel() for place in range(self._size)}
        return {"df": self._each(self.df), "scale": self._diagonal()} | rows

    @property
    def _size(self) -> int:
        return int(self.scale.shape[1])

    def _each(self, values: Array) -> Array:
        return np.repeat(values, self._size)

    def _diagonal(self) -> Array:
        return np.diagonal(self.scale, axis1=1, axis2=2).ravel()

    def _variances(self) -> InverseGamma:
        return InverseGamma(self._each(self.df - self._size + 1) / 2, self._diagonal() / 2)

    def _log_normalizer(self) -> Array:
        df = np.where(self.df > self._size - 1, self.df, np.nan)
        gammas = sum(special.gammaln((df - place) / 2) for place in range(self._size))
        return floats(gammas - df / 2 * _log_determinant(self.scale))

    def _draw_root(self, rng: np.random.Generator) -> Array:
        """A matrix whose product with its transpose is a draw of the covariance (Bartlett's decomposition)."""
        proper, size = self.proper(), self._size
        lower = np.tril(rng.standard_normal(self.scale.shape), -1)
        squares = rng.chisquare(np.where(proper, self.df, size)[:, None] - np.arange(size))
        lower += np.sqrt(np.maximum(squares, 1e-200))[:, :, None] * np.eye(size)
        root = np.linalg.cholesky(np.where(proper[:, None, None], self.scale, np.eye(size)))
        return np.where(proper[:, None, None], root @ np.linalg.inv(lower).mT, np.nan)


@dataclass(frozen=True, eq=False)
class InverseWishartBelief(CovarianceBelief):
    """With the mean known, the marginal is each field's variance."""

    mean: Array = field(metadata=SHARED)

    def update(self, seen: Moments) -> Self:
        return replace(self, df=self.df + seen.n, scale=self.scale + _scatter_about(seen, self.mean))

    def relative_evidence(self, seen: Moments) -> Array:
        return self.update(seen)._log_normalizer() - self._log_normalizer()

    def relative_likelihood(self, seen: Moments, value: ArrayLike) -> Array:
        """`value` is a covariance matrix."""
        covariance = floats(value)[None]
        if covariance.shape[1:] != self.scale.shape[1:] or np.isnan(log_volume := _log_determinant(covariance)).any():
            raise ConfigError(f"A point null here is a covariance matrix of {self._size} rows, not {value!s}.")
        misfit = (np.linalg.inv(covariance) * _scatter_about(seen, self.mean)).sum(axis=(1, 2))
        return floats(-(seen.n * (self._size * LOG_TAU + log_volume) + misfit) / 2 - self.baseline(seen))

    def marginal(self) -> InverseGamma:
        return self._variances()

    def predictive(self, count: float = 1) -> StudentT:
        variance, centre = self._variances(), np.tile(self.mean, len(self))
        return StudentT(2 * variance.shape, count * centre, np.sqrt(count * variance.scale / variance.shape))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        root = self._draw_root(rng)
        return {"covariance": root @ root.mT}

    def weights(self, seen: Moments) -> tuple[Array, Array]:
        prior, observed = np.broadcast_arrays(np.maximum(self.df, 0), seen.n)
        return self._each(prior), self._each(observed)

    def to_scipy(self) -> Any:
        """For one key, the distribution of the whole matrix."""
        from scipy import stats

        whole = len(self) == 1 and self.proper()[0]
        return stats.invwishart(self.df[0], self.scale[0]) if whole else super().to_scipy()


@dataclass(frozen=True, eq=False)
class NormalInverseWishartBelief(CovarianceBelief):
    """Given the covariance, the mean is Normal(mu, covariance / kappa)."""

    mu: Array
    kappa: Array

    def update(self, seen: Moments) -> Self:
        kappa = self.kappa + seen.n
        disagreement = per_row(ratio(self.kappa * seen.n, kappa, 0.0), self.scale) * squared(seen.mean - self.mu)
        mu = blend(self.mu, self.kappa, seen.mean, seen.n)
        return replace(self, mu=mu, kappa=kappa, df=self.df + seen.n, scale=self.scale + seen.scatter + disagreement)

    def proper(self) -> Mask:
        return super().proper() & (self.kappa > 0)

    def relative_evidence(self, seen: Moments) -> Array:
        narrowing = self._size / 2 * np.log1p(ratio(seen.n, self.kappa))
        return self.update(seen)._log_normalizer() - self._log_normalizer() - narrowing

    def relative_likelihood(self, seen: Moments, value: ArrayLike) -> Array:
        """`value` has a mean for each field."""
        mean = floats(value)
        if mean.shape not in ((), (self._size,)):
            raise ConfigError(f"A point null needs a mean for each of the {self._size} fields, not {value!s}.")
        scale = self.scale + per_row(self.kappa, self.scale) * squared(mean - self.mu)
        return InverseWishartBelief(np.where(self.proper(), self.df + 1, np.nan), scale, mean).relative_evidence(seen)

    def marginal(self) -> StudentT:
        variance = self._variances()
        scale = np.sqrt(ratio(variance.scale, variance.shape * self._each(self.kappa)))
        return StudentT(2 * variance.shape, known(self.mu, self.kappa).ravel(), scale)

    def predictive(self, count: float = 1) -> StudentT:
        mean = self.marginal()
        return StudentT(mean.df, count * mean.loc, mean.scale * np.sqrt(count * (count + self._each(self.kappa))))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        root = self._draw_root(rng)
        noise = (root @ rng.standard_normal((*self.mu.shape, 1)))[:, :, 0]
        return {"mean": self.mu + noise * np.sqrt(ratio(1, self.kappa))[:, None], "covariance": root @ root.mT}

    def weights(self, seen: Moments) -> tuple[Array, Array]:
        prior, observed = np.broadcast_arrays(self.kappa, seen.n)
        return self._each(prior), self._each(observed)

    def columns(self) -> dict[str, Array]:
        return {"mu": known(self.mu, self.kappa).ravel(), "kappa": self._each(self.kappa)} | super().columns()


def _scatter_about(seen: Moments, mean: Array) -> Array:
    return seen.scatter + per_row(seen.n, seen.scatter) * squared(seen.mean - mean)


@np.errstate(all="ignore")
def _log_determinant(matrices: Array) -> Array:
    """NaN unless positive definite, as far as floats can tell. Fields may be of any scales."""
    diagonal = np.diagonal(matrices, axis1=1, axis2=2)
    sizes = np.linalg.eigvalsh(np.nan_to_num(matrices / np.sqrt(squared(diagonal))))
    return np.where(sizes[:, 0] > 1e-14, np.log(sizes).sum(axis=1) + np.log(diagonal).sum(axis=1), np.nan)
