"""The interface behind which every family stands."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import polars as pl

from posterity.config import Metric
from posterity.errors import ConfigError
from posterity.families.belief import Belief
from posterity.families.exact import LIMIT, scaled
from posterity.families.priors import Given
from posterity.families.statistic import Input, Kind, Statistic
from posterity.families.summary import Summary

_OPTIONAL = ("trials", "exposure", "categories", "sigma", "mean", "drift", "options")


class Fit(NamedTuple):
    """An empirical Bayes prior. Unless it is `usable`, `prior` is the default one, and `reason` says why."""

    prior: Belief
    log_evidence: float | None
    """Of all the keys under `prior`; None if that is improper."""
    converged: bool
    degenerate: bool
    """The data cannot tell the keys apart, or are too few: the likelihood has no peak at a proper prior."""
    reason: str | None = None

    @property
    def usable(self) -> bool:
        return self.converged and not self.degenerate


class Family(Statistic):
    """A statistic, and the priors that are conjugate to it. Building one checks the metric and imports no SciPy."""

    uses: ClassVar[frozenset[str]] = frozenset()
    """Those of the optional settings that mean something to this family."""

    component_column: ClassVar[str | None] = None
    """The report column that holds `components`."""

    can_fit: ClassVar[bool] = True

    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self.unit = 10**metric.decimals
        """What a real value of 1 is in the ledger."""
        self.check()

    @property
    @abstractmethod
    def parameter_names(self) -> tuple[str, ...]:
        """The report's columns between `n` and `mean`."""

    @property
    def components(self) -> tuple[str, ...]:
        """The categories or fields of which a report has a row for each key; empty for a single row."""
        return ()

    @abstractmethod
    def summarize(self, cells: pl.DataFrame) -> Summary:
        """A row of floats for each row of exact statistics. To roll keys up exactly, add the integers first."""

    @abstractmethod
    def default_prior(self, total: Any) -> Belief:
        """The prior when none is given, for each row of a `Summary`: pass the metric's overall total."""

    @abstractmethod
    def read_prior(self, given: Given) -> dict[str, Any]:
        """Checked parameters from one table of `prior`, without importing SciPy."""

    @abstractmethod
    def belief(self, **parameters: Any) -> Belief:
        """A belief from unchecked parameters: numbers, or arrays with a row for each key."""

    def parse_prior(self, setting: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> Belief:
        """The prior, of one key, in a table of parameters or in a list of weighted tables."""
        from posterity.families.mixture import Mixture

        weights, tables = self._read_priors(setting)
        beliefs = tuple(self.belief(**table) for table in tables)
        return beliefs[0] if len(beliefs) == 1 else Mixture.of(weights, beliefs)

    def fit(self, seen: Summary) -> Fit:
        """The prior of maximum marginal likelihood across the keys. Their order changes no bit of it."""
        from posterity.families.fitting.fit import fit_prior

        if not self.can_fit:
            raise ConfigError(f"The {self.metric.family} family has no empirical prior; give it one of your own.")
        return fit_prior(self, seen)

    def check(self) -> None:
        """Refuses settings that this family cannot use."""
        metric = self.metric
        for name in _OPTIONAL:
            if name not in self.uses and getattr(metric, name) not in (None, {}):
                raise ConfigError(f"the {metric.family} family has no use for {name}.")
        if metric.per == "outcome" and metric.value is None:
            raise ConfigError('per = "outcome" needs a value to read from each outcome.')
        _ = self.inputs
        if taken := [key for key in metric.keys if key in (*self.parameter_names, self.component_column)]:
            raise ConfigError(
                f'reports have a column "{taken[0]}" of their own, so give that key another name, '
                f'as in by = {{ {taken[0]}_key = "{taken[0]}" }}.'
            )
        if metric.prior == "empirical" and not self.can_fit:
            raise ConfigError(f"the {metric.family} family has no empirical prior; give it one of your own.")
        if isinstance(metric.prior, dict | list):
            self._read_priors(metric.prior)

    def value(self, kind: Kind, *, derived: bool = False) -> Input:
        """The metric's one `value` field. If `derived`, its outcomes may stand in for it."""
        metric = self.metric
        if isinstance(metric.value, list):
            raise ConfigError(f"the {metric.family} family takes one field as its value, not a list.")
        if metric.value is None and not (derived and metric.outcome is not None):
            alternative = ", or an outcome to count" if derived else ""
            raise ConfigError(f'the {metric.family} family needs a field to read, as value = "FIELD"{alternative}.')
        return Input("value", kind, metric.value)

    def amount(self, setting: str, kind: Kind) -> Input:
        """A setting that is a field or a positive number."""
        given = getattr(self.metric, setting)
        if isinstance(given, str):
            return Input(setting, kind, given)
        constant = scaled(given, self.unit if kind == "real" else 1)
        if constant is None or not 0 < constant < LIMIT:
            raise ConfigError(f"{setting} must be a field, or a positive number that the ledger can hold, not {given}.")
        return Input(setting, kind, constant=constant)

    def _read_priors(self, setting: Any) -> tuple[list[float], list[dict[str, Any]]]:
        mixed = not isinstance(setting, Mapping)
        if mixed and not setting:
            raise ConfigError("a mixture needs at least one prior in its list.")
        tables = [Given(table, self.metric.family, mixed) for table in (setting if mixed else [setting])]
        weights = [table.positive("weight") if mixed else 1.0 for table in tables]
        return weights, [self.read_prior(table) for table in tables]
