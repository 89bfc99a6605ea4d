"""What a metric's keys have in common: the prior in force, the time and the delay curve.

Given a basis, a key's posterior depends on its own cells alone, so a store can refresh only the keys that changed.
"""

from dataclasses import replace
from typing import Any, Literal

import msgspec
import polars as pl

from posterity.config import Config
from posterity.config.metrics import PriorSetting
from posterity.families import Family, family_of
from posterity.families.exact import column
from posterity.inference.fitting import fit_groups
from posterity.inference.forgetting import unforgetting
from posterity.inference.grouping import Grouped, roll_up
from posterity.inference.observed import observe
from posterity.inference.pending import doubt_of, waiting_in
from posterity.inference.timing import Timing, timing_of
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import CLOCK, DELAYS

EVERY_BUCKET = -(2**63)

Prior = dict[str, Any] | list[dict[str, Any]]
Source = Literal["given", "pooled", "empirical", "default"]


class GroupPrior(msgspec.Struct, frozen=True):
    values: tuple[str | None, ...]
    """Of the metric's `prior_by` fields."""
    prior: Prior


class Basis(Timing, frozen=True, kw_only=True):
    prior: Prior
    """Of every key outside `groups`."""
    source: Source
    groups: tuple[GroupPrior, ...] = ()
    pending_prior: Prior | None = None
    """The pooled prior at the overall rate corrected for delay, from which corrected estimates start."""
    notes: tuple[str, ...] = ()
    """Why a fit fell back."""


def basis_of(ledger: Ledger, metric: str, prior: PriorSetting | None = None, until_us: int | None = None) -> Basis:
    """The basis of a whole ledger, under the config's prior or another."""
    ledger.config.metric(metric)
    cells, delays, clock = (ledger.tables[name] for name in (metric, DELAYS, CLOCK))
    return basis_from(ledger.config, metric, roll_up(cells, []), delays, clock, cells, prior=prior, until_us=until_us)


def basis_from(
    config: Config,
    metric: str,
    totals: pl.DataFrame,
    delays: pl.DataFrame,
    clock: pl.DataFrame,
    cells: pl.DataFrame | None = None,
    previous: Basis | None = None,
    *,
    prior: PriorSetting | None = None,
    until_us: int | None = None,
) -> Basis:
    """The same from the metric's sums per bucket. Only an empirical prior needs `cells`; without them the `previous`
    fit is kept."""
    settings, family = config.metric(metric), family_of(config.metric(metric))
    timing = timing_of(config, metric, totals, delays, clock, until_us)
    timing = msgspec.structs.replace(timing, shared_doubt=_shared_doubt(config, metric, totals, timing))
    prior = ("empirical" if settings.fits_prior else settings.prior) if prior is None else prior
    if isinstance(prior, dict | list):
        return Basis(**msgspec.structs.asdict(timing), prior=family.parse_prior(prior).settings(), source="given")

    basis = _pooled(config, metric, family, totals, timing)
    if prior != "empirical":
        return basis
    if cells is not None:
        return _fitted(config, metric, cells, basis)
    if previous is None:
        return basis
    if previous.source == "empirical" and not previous.groups:
        return msgspec.structs.replace(basis, prior=previous.prior, source="empirical", pending_prior=None)
    source = "empirical" if previous.groups else basis.source
    return msgspec.structs.replace(basis, source=source, groups=previous.groups, notes=previous.notes)


def stale_from(config: Config, metric: str, old: Basis, new: Basis) -> int | None:
    """Estimates made under `old` still hold under `new`, but for keys with a cell in this bucket or a later one."""
    if (old.prior, old.groups) != (new.prior, new.groups):
        return EVERY_BUCKET
    if config.metrics[metric].forgets and old.current_us != new.current_us:
        return EVERY_BUCKET
    return None if old == new else min((x for x in (old.open_us, new.open_us) if x is not None), default=None)


def _shared_doubt(config: Config, metric: str, totals: pl.DataFrame, timing: Timing) -> float:
    if timing.open_us is None:
        return 0.0
    waiting = waiting_in(config, metric, totals.filter(pl.col("bucket") >= timing.open_us).sort("bucket"), timing)
    return float(doubt_of(replace(waiting.total(), n=column(totals, pl.col("trials_started").sum())))[0])


def _pooled(config: Config, metric: str, family: Family, totals: pl.DataFrame, timing: Timing) -> Basis:
    """The family's default prior. It takes its scale from all of history, whatever the metric forgets."""
    overall = observe(config, metric, unforgetting(family.metric), Grouped.of(totals, [], pl.DataFrame()), timing)
    prior, corrected = (family.default_prior(seen).settings() for seen in (overall.counted, overall.corrected))
    return Basis(
        **msgspec.structs.asdict(timing),
        prior=prior,
        source="pooled" if family.metric.family in ("bernoulli", "binomial", "poisson") else "default",
        pending_prior=None if corrected == prior else corrected,
    )


def _fitted(config: Config, metric: str, cells: pl.DataFrame, pooled: Basis) -> Basis:
    fits = fit_groups(config, metric, cells, pooled, config.metrics[metric].prior_by)
    failed = [fit for fit in fits.values() if not fit.usable]
    groups = tuple(GroupPrior(values, fit.prior.settings()) for values, fit in fits.items() if fit.usable)
    if () in fits and groups:
        return msgspec.structs.replace(pooled, prior=groups[0].prior, source="empirical", pending_prior=None)
    where = "" if () in fits else f" in {len(failed):,} of {len(fits):,} groups"
    notes = [f"The empirical prior falls back to the {pooled.source} one{where}: {fit.reason}." for fit in failed[:1]]
    source = "empirical" if groups else pooled.source
    return msgspec.structs.replace(pooled, source=source, groups=groups, notes=tuple(notes))
