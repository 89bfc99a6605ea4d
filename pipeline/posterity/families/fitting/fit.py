"""Fitting a prior, and knowing when not to believe the fit."""

import numpy as np

from posterity.families.belief import Belief
from posterity.families.family import Family, Fit
from posterity.families.fitting.means import NormalInverseGammaSurface, NormalSurface
from posterity.families.fitting.newton import Surface, climb
from posterity.families.fitting.rates import BetaSurface, DirichletSurface, GammaSurface
from posterity.families.summary import Arrivals, Counts, Moments, Summary, Trials

_FEWEST_KEYS = 3
_LEAST_GAIN = 1e-3
"""In log evidence, over keys that do not differ."""
_ALIKE = "the keys differ no more than chance would make them"


@np.errstate(all="ignore")
def fit_prior(family: Family, seen: Summary) -> Fit:
    seen = seen[seen.n > 0]
    if reason := _hopeless(family, seen):
        return _fallback(family, seen, reason, converged=False, degenerate=True)
    surface = _surface(family, seen)
    point, converged = climb(surface)
    height = surface.height(point)
    if not height - surface.plateau(point) > _LEAST_GAIN + 1e-13 * abs(height):
        return _fallback(family, seen, _ALIKE, converged=converged, degenerate=True)
    if not converged:
        return _fallback(family, seen, "the search did not converge", converged=False, degenerate=False)
    prior = family.belief(**surface.parameters(point))
    return Fit(prior, _log_evidence(prior, seen), converged=True, degenerate=False)


def _hopeless(family: Family, seen: Summary) -> str | None:
    """Why the likelihood can have no peak, where that shows without a search."""
    if len(seen) < _FEWEST_KEYS:
        return f"fewer than {_FEWEST_KEYS} keys have observations"
    seen = seen.as_counts() if isinstance(seen, Trials) else seen
    if isinstance(seen, Counts) and not seen.counts.any(axis=0).all():
        return "one of the outcomes has never been seen"
    if isinstance(seen, Counts) and (seen.counts > 0).sum(axis=1).max() < 2:
        return "no key has seen two different outcomes"
    if isinstance(seen, Arrivals) and not (seen.events.any() and seen.exposure.any()):
        return "every value is zero"
    if isinstance(seen, Moments) and family.metric.sigma is None and not seen.scatter.any():
        return "no key has two different values"
    return _ALIKE if isinstance(seen, Moments) and np.ptp(seen.mean) == 0 else None


def _surface(family: Family, seen: Summary) -> Surface:
    if isinstance(seen, Trials):
        return BetaSurface(seen)
    if isinstance(seen, Counts):
        return DirichletSurface(seen)
    if isinstance(seen, Arrivals):
        return GammaSurface(seen)
    assert isinstance(seen, Moments)
    sigma = family.metric.sigma
    return NormalInverseGammaSurface(seen) if sigma is None else NormalSurface(seen, sigma)


def _fallback(family: Family, seen: Summary, reason: str, *, converged: bool, degenerate: bool) -> Fit:
    prior = family.default_prior(seen.total())
    return Fit(prior, _log_evidence(prior, seen), converged, degenerate, reason)


def _log_evidence(prior: Belief, seen: Summary) -> float | None:
    return float(np.sort(prior.log_evidence(seen)).sum()) if prior.proper().all() else None
