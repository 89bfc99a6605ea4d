"""One key's posterior, as plain numbers."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from posterity.api.ledgers import fold
from posterity.errors import ConfigError, InputError
from posterity.families import BUILT_IN, Belief, Family, Summary, family_of
from posterity.families.arrays import Array
from posterity.inference.basis import Prior
from posterity.inference.grouping import Grouped
from posterity.inference.notes import show_prior

_VALUE_NAMES = {"binomial": "successes", "categorical": "counts", "poisson": "events"}


@dataclass(frozen=True, eq=False)
class Posterior:
    """Results are floats, or arrays over a family's categories or fields. What does not exist yet is NaN."""

    family: Family
    belief: Belief

    @property
    def parameters(self) -> Any:
        """In the form that `prior` takes."""
        return self.belief.settings()

    @property
    def mean(self) -> Any:
        return self._plain(self.belief.marginal().mean())

    @property
    def sd(self) -> Any:
        return self._plain(self.belief.marginal().sd())

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """Equal-tailed."""
        low, high = self.belief.marginal().interval(level)
        return self._plain(low), self._plain(high)

    def quantile(self, p: float) -> Any:
        return self._plain(self.belief.marginal().quantile(p))

    def above(self, x: float) -> Any:
        """The probability that the rate or mean is above `x`."""
        return self._plain(self.belief.marginal().sf(x))

    def draw(self, size: int, seed: int | np.random.Generator | None = None) -> dict[str, Array]:
        """Joint draws of all the unknowns, by name."""
        return self.belief[np.zeros(size, np.intp)].draw(np.random.default_rng(seed))

    def to_scipy(self) -> Any:
        """The frozen `scipy.stats` distribution. For large counts prefer `quantile` to its `ppf`."""
        return self.belief.to_scipy()

    def predictive(self, count: float = 1) -> Any:
        """The frozen `scipy.stats` distribution of the total of `count` new observations."""
        return self.belief.predictive(count).to_scipy()

    def update(self, **data: ArrayLike) -> "Posterior":
        """The posterior after more data, named as for `posterior`."""
        own = self.family.metric
        kind, seen = _observe(own.family, own.prior, data, {"decimals": own.decimals, "options": own.options})
        if len(kind.components) != (width := len(self.family.components)):
            raise InputError(f"Each observation needs {width} numbers, as before, not {len(kind.components)}.")
        return Posterior(self.family, self.belief.update(seen))

    def __repr__(self) -> str:
        return f"<Posterior {self.family.metric.family}: {show_prior(self.parameters)}>"

    def _plain(self, values: Array) -> Any:
        return values if self.family.components else float(values[0])


def posterior(
    family: str,
    prior: Prior | None = None,
    *,
    sigma: float | None = None,
    mean: list[float] | None = None,
    decimals: int = 9,
    **data: ArrayLike,
) -> Posterior:
    """The posterior from a prior, or the family's default, and data.

    The data are `successes` and `trials` for binomial, `events` and perhaps `exposure` for poisson, `counts` for
    categorical, and otherwise `values`. Lists are several observations.

    >>> posterior("binomial", {"alpha": 3, "beta": 7}, successes=4, trials=10)
    <Posterior binomial: alpha=7, beta=13>
    """
    kind, seen = _observe(family, prior, data, {"sigma": sigma, "mean": mean, "decimals": decimals})
    return Posterior(kind, (kind.default_prior(seen) if prior is None else kind.parse_prior(prior)).update(seen))


def _observe(family: str, prior: Any, data: dict[str, ArrayLike], settings: dict[str, Any]) -> tuple[Family, Summary]:
    """The data go the way of any events, so they are checked and summed exactly as those are."""
    family = "binomial" if family == "bernoulli" and "successes" in data else family
    name = _VALUE_NAMES.get(family, "values")
    if name not in data or data.keys() - {name, "trials", "exposure"}:
        raise ConfigError(f"The {family} family takes its data as {name}, not as {', '.join(data) or 'nothing'}.")
    values = np.asarray(data[name])
    if family in ("categorical", "multivariate_normal"):
        columns = {str(place): column for place, column in enumerate(np.atleast_2d(values).T)}
        fields: dict[str, Any] = {"value": list(columns)}
    else:
        columns, fields = {name: values.ravel()}, {"value": name}
    for extra in data.keys() - {name}:
        if np.size(data[extra]) not in (1, values.size):
            raise InputError(f"{extra} must be one number, or one for each of the {values.size} in {name}.")
        columns[extra], fields[extra] = np.broadcast_to(np.ravel(data[extra]), values.size), extra
    if family not in BUILT_IN:  # It has no default prior, so a metric without one is refused.
        settings = settings | {"prior": prior}
    metric = (
        {"family": family, "missing": "skip"} | fields | msgspec.to_builtins(settings, enc_hook=lambda x: x.tolist())
    )
    ledger = fold(
        {"name": "data", "impressions": {"topic": "data"}, "metrics": {"data": metric}}, pl.DataFrame(columns)
    )
    if reasons := [tally.rpartition(":")[2] for tally, count in ledger.tallies.items() if ":" in tally and count]:
        raise InputError(f"Some of these data are impossible: {', '.join(sorted(reasons))}.")
    kind = family_of(ledger.config.metrics["data"])
    return kind, kind.summarize(Grouped.of(ledger.tables["data"], [], pl.DataFrame()).totals)
