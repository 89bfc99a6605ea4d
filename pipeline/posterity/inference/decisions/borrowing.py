"""Stand-ins for posteriors that do not exist yet: of a key never seen, or of one whose values are all the same."""

from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from posterity.families import Belief, Family, Summary
from posterity.families.arrays import Keyed
from posterity.inference.decisions.indices import Indices

Record = TypeVar("Record", bound=Keyed)


def borrowing(family: Family, posterior: Belief, statistics: Summary, total: Summary) -> Belief:
    """Each improper posterior, replaced by what its statistics make of one typical observation of the whole metric.

    An ad with no sale yet thus has the spread of all ads' revenue, and a mean that falls as its impressions mount. The
    result is still improper if the metric as a whole says too little.
    """
    lacking = np.flatnonzero(~posterior.proper())
    if not len(lacking) or not total.n[0] > 0:
        return posterior
    return spliced(posterior, lacking, _typical(family, total).update(statistics[lacking]))


def spliced(old: Record, rows: Indices, new: Record) -> Record:
    """A record of keys with some rows replaced. Rows just past its end are added."""
    order = np.arange(max(len(old), rows.max(initial=-1) + 1))
    order[rows] = len(old) + np.arange(len(rows))
    return old.followed_by(new)[order]


def _typical(family: Family, total: Summary) -> Belief:
    prior = family.default_prior(total)
    if prior.proper().all():
        return prior
    pooled: Any = prior.update(total)
    if "kappa" in pooled.arrays():
        return cast(Belief, replace(pooled, kappa=np.ones(1)))
    return prior.update(total.weighted(1 / total.n))
