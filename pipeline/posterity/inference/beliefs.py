"""From cells and a basis to each key's prior and posterior."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config import Config
from posterity.families import Belief, Family, Summary, family_of
from posterity.families.arrays import Array
from posterity.inference.basis import Basis
from posterity.inference.forgetting import Filtered, filter_levels
from posterity.inference.grouping import ROW, Grouped, key_names
from posterity.inference.observed import observe
from posterity.inference.pending import Correction, waiting_in


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Every field but `family` has a row for each key."""

    family: Family
    keys: pl.DataFrame
    n: NDArray[Any]
    pending: NDArray[np.int64]
    prior: Belief
    exact: Belief
    """The conjugate posterior, in which a pending trial counts as it stands."""
    posterior: Belief
    """The same, but corrected for delay where trials are pending."""
    statistics: Summary
    """What `posterior` was updated with."""
    prior_share: Array
    """A column for each of the family's components, or just one."""

    def __len__(self) -> int:
        return len(self.n)

    def __getitem__(self, rows: NDArray[np.integer[Any]]) -> Self:
        return replace(self, **{name: value[rows] for name, value in vars(self).items() if name != "family"})


def beliefs(
    config: Config,
    metric: str,
    cells: pl.DataFrame,
    basis: Basis,
    keys: pl.DataFrame | None = None,
    *,
    comparing: bool = False,
) -> Beliefs:
    """For every key in `cells`, sorted; or for exactly `keys`, of which the unseen ones have their prior.

    Doubt about the delay curve that moves all keys alike cannot change their order, so `comparing` leaves it out.
    """
    grouped = Grouped.of(cells, key_names(config, metric, cells), keys)
    return beliefs_of(config, metric, family_of(config.metric(metric)), grouped, basis, comparing=comparing)


def beliefs_of(
    config: Config, metric: str, family: Family, grouped: Grouped, basis: Basis, *, comparing: bool = False
) -> Beliefs:
    observed = observe(config, metric, family, grouped, basis, comparing=comparing)
    n = grouped.totals["n"]
    counts = n.cast(pl.Int64 if (n < 2**63).all() else pl.Float64).to_numpy()
    prior = priors_of(family, grouped.keys, basis)
    if family.metric.drift is not None:
        filtered = filtered_levels(config, metric, family, grouped, basis)
        exact, share = filtered.latest, filtered.prior_share
        posterior = filtered_levels(config, metric, family, grouped, basis, observed.correction).latest
    else:
        exact, share = prior.update(observed.counted), prior.prior_share(observed.counted)
        young = (observed.pending > 0) | (comparing & (counts == 0))
        posterior = priors_of(family, grouped.keys, basis, young).update(observed.corrected) if young.any() else exact
    share = share.reshape(len(grouped), len(family.components) or 1)
    return Beliefs(family, grouped.keys, counts, observed.pending, prior, exact, posterior, observed.corrected, share)


def priors_of(family: Family, keys: pl.DataFrame, basis: Basis, young: NDArray[np.bool_] | None = None) -> Belief:
    """Each key's prior: its group's if it has one, else the overall one, which differs for the `young`."""
    by, choice = family.metric.prior_by, np.zeros(keys.height, np.int64) if young is None else young.astype(np.int64)
    priors = [basis.prior, basis.pending_prior or basis.prior]
    if basis.groups and set(by) <= set(keys.columns):
        groups = pl.DataFrame([group.values for group in basis.groups], dict.fromkeys(by, pl.String), orient="row")
        found = keys.join(groups.with_row_index(ROW), on=by, how="left", nulls_equal=True, maintain_order="left")
        used, place = np.unique(found[ROW].cast(pl.Int64).fill_null(-1).to_numpy(), return_inverse=True)
        choice = np.where(used[place] >= 0, place + len(priors), choice)
        priors += [basis.groups[group].prior for group in used]
    first, *others = (family.parse_prior(prior) for prior in priors)
    return first.followed_by(*others)[choice]


def filtered_levels(
    config: Config, metric: str, family: Family, grouped: Grouped, basis: Basis, correction: Correction | None = None
) -> Filtered:
    """For a metric with `drift`. Under a `correction`, each open bucket is matured by its own age."""
    cells = grouped.in_order()
    rows, buckets_us, seen = cells[ROW].to_numpy().astype(np.int64), cells["bucket"].to_numpy(), family.summarize(cells)
    if correction is not None and basis.open_us is not None:
        waiting = waiting_in(config, metric, cells, basis)
        young = (correction.share[rows] < 1) & (waiting.missing > 0)
        share, trust = np.maximum(1 - waiting.missing / waiting.n, 0), correction.trust[rows]
        seen = Correction(np.where(young, share, 1), np.where(young, trust, 1)).apply(seen)
    prior = priors_of(family, grouped.keys, basis)
    return filter_levels(config, family, prior, seen, rows, buckets_us, basis.current_us or 0)
