"""The mathematics, a file per family. No I/O."""

import difflib
from importlib import import_module
from typing import Any

from posterity.config import Metric
from posterity.errors import ConfigError
from posterity.families.belief import Belief
from posterity.families.distributions.base import Distribution
from posterity.families.family import Family, Fit
from posterity.families.summary import Summary

__all__ = ["BUILT_IN", "Belief", "Distribution", "Family", "Fit", "Summary", "family_of"]

BUILT_IN = (
    "bernoulli",
    "binomial",
    "categorical",
    "poisson",
    "exponential",
    "normal",
    "lognormal",
    "multivariate_normal",
)
ENTRY_POINTS = "posterity.families"


def family_of(metric: Metric) -> Family:
    """The metric's family, once it has checked the metric's settings."""
    name = metric.family
    if name in BUILT_IN:
        kind = getattr(import_module(f"{__name__}.{name}"), name.title().replace("_", ""))
    else:
        kind = _installed(name)
    family: Family = kind(metric)
    return family


def _installed(name: str) -> Any:
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINTS)
    if name not in points.names:
        known = [*BUILT_IN, *sorted(points.names)]
        near = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f'; did you mean "{near[0]}"?' if near else "."
        raise ConfigError(f'there is no family "{name}"{hint} There are {", ".join(known)}.')
    try:
        kind = points[name].load()
    except (ImportError, AttributeError) as error:
        raise ConfigError(f'the family "{name}" is installed but does not load: {error}.') from None
    if not (isinstance(kind, type) and issubclass(kind, Family)):
        raise ConfigError(f'the entry point of the family "{name}" must name a subclass of Family.')
    return kind
