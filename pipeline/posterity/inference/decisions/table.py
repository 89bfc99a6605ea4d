"""One metric's posteriors, arranged for looking keys up quickly."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, Self

import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.families import Belief, Summary
from posterity.inference.basis import Basis
from posterity.inference.beliefs import Beliefs, priors_of
from posterity.inference.decisions.borrowing import borrowing, spliced
from posterity.inference.decisions.indices import Indices
from posterity.inference.decisions.sampling import Sampler, Unknown, sampler_of

_KEYS_AT_ONCE = 5_000
"""Filling the index holds the interpreter's lock, so other threads get a turn between slices."""


class Table:
    """The first rows are priors: the overall one, then those of the `prior_by` groups. The keys follow.

    A table never changes, except for `index`, which it shares with its successors and to which they only add.
    """

    def __init__(
        self, found: Beliefs, basis: Basis, index: dict[Any, int], keys: pl.DataFrame, posterior: Belief, seen: Summary
    ) -> None:
        self.basis, self.index, self.keys = basis, index, keys
        self.family, self.posterior, self.seen = found.family, posterior, seen
        self.key_fields = keys.columns
        self.fields = self.key_fields + ([column] if (column := self.family.component_column) else [])
        groups = basis.groups if set(self.family.metric.prior_by) <= set(self.key_fields) else ()
        self.groups = {group.values: row for row, group in enumerate(groups, 1)}
        self.size = len(posterior)
        if not posterior.proper().all():
            posterior = borrowing(self.family, posterior, seen, seen.total())
        self.known, self.scores = bool(posterior.proper().all()), posterior.score()

    @classmethod
    def of(cls, found: Beliefs, basis: Basis) -> Self:
        priors = _priors(found, basis)
        nothing = found.statistics.total().weighted(0)[np.zeros(len(priors), dtype=np.intp)]
        return cls(found, basis, {}, found.keys.clear(), priors, nothing).updated(found, basis)

    def updated(self, found: Beliefs, basis: Basis) -> Self:
        """With these keys replaced or added. The basis must have the same groups as before."""
        rows = np.empty(len(found), dtype=np.intp)
        for start, names in _slices(found.keys):
            rows[start : start + len(names)] = list(map(self.index.get, names, repeat(self.size)))
        new = rows >= self.size
        rows[new] = self.size + np.arange(new.sum())
        added = found.keys.filter(new) if found.keys.width else pl.DataFrame(height=int(new.sum()))
        for start, names in _slices(added):
            self.index.update(zip(names, range(self.size + start, self.size + start + len(names)), strict=True))
        priors = _priors(found, basis)
        changed = np.append(np.arange(len(priors)), rows)
        posterior = spliced(self.posterior, changed, priors.followed_by(found.posterior))
        keys = pl.concat([self.keys, added]) if added.width else self.keys
        return type(self)(found, basis, self.index, keys, posterior, spliced(self.seen, rows, found.statistics))

    def rows(self, columns: Mapping[str, Sequence[str | None]], count: int) -> Indices:
        """The rows of `scores` for some keys. An unseen key has its prior's."""
        names = _names([columns[field] for field in self.key_fields], count)
        rows = np.fromiter(map(self.index.get, names, repeat(self.size)), np.intp, count)
        for place in np.flatnonzero(rows >= self.size).tolist():
            group = self.groups and tuple(columns[field][place] for field in self.family.metric.prior_by)
            rows[place] = self.groups.get(group, 0) if group else 0
        if (field := self.family.component_column) is None:
            return rows
        places = {name: place for place, name in enumerate(self.family.components)}
        if strays := set(columns[field]) - places.keys():
            raise ConfigError(f'{field} must be one of {", ".join(places)}, not "{strays.pop()}".')
        return np.asarray(rows * len(places) + [places[name or ""] for name in columns[field]])

    def known_rows(self, names: Sequence[Any]) -> Indices | None:
        """A short cut for a metric with one key field: the rows, if every name is a key just as it stands."""
        try:
            rows = np.fromiter(map(self.index.__getitem__, names), np.intp, len(names))
        except (KeyError, TypeError):
            return None
        # Only an index that a successor has added to can hold rows beyond this table.
        return rows if len(self.index) + len(self.groups) < self.size or rows.max() < self.size else None

    def sampler(self, rows: Indices) -> Sampler:
        return sampler_of(self.scores, rows) if self.known else Unknown(len(rows))


def _priors(found: Beliefs, basis: Basis) -> Belief:
    overall = priors_of(found.family, pl.DataFrame(height=1), basis, young=np.ones(1, dtype=np.bool_))
    grouped = set(found.family.metric.prior_by) <= set(found.keys.columns)
    return overall.followed_by(*(found.family.parse_prior(group.prior) for group in basis.groups if grouped))


def _slices(keys: pl.DataFrame) -> Iterator[tuple[int, Sequence[Any]]]:
    for start in range(0, keys.height, _KEYS_AT_ONCE):
        columns = [column.slice(start, _KEYS_AT_ONCE).to_list() for column in keys]
        yield start, _names(columns, keys.height)


def _names(columns: Sequence[Sequence[str | None]], count: int) -> Sequence[Any]:
    """Keys as the index has them: text, or a tuple where there is not just one field."""
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)) if columns else [()] * count
