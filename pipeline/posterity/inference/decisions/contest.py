"""The probability that each arm is the best of its group, and the loss expected from settling on it.

P(i is best) is the integral of f_i times the product of the other arms' CDFs. It is taken on the unbounded scale, where
nothing underflows, by Gauss-Legendre panels that are split until they pass the checks in `_Contest._integrate`. CDFs
cost far more than densities, so they are evaluated at the panels' edges only, and integrated from there to the nodes.
All groups advance together, in flat arrays of (panel, arm) pairs.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from posterity.families import Distribution
from posterity.families.arrays import Array, Mask
from posterity.inference.decisions.indices import Indices, distinct_pairs, runs

_TAIL = 1e-13
_TOLERANCE = 1e-10
_PARTS = 4
_PAIRS_AT_ONCE = 5_000

_NODES, _WEIGHTS = legendre.leggauss(20)
_TO_SERIES = np.linalg.inv(legendre.legvander(_NODES, len(_NODES) - 1))
_TO_RUNNING_INTEGRAL = legendre.legvander(_NODES, len(_NODES)) @ legendre.legint(_TO_SERIES, lbnd=-1)


class Standing(NamedTuple):
    p_best: Array
    expected_loss: Array
    """NaN throughout a group in which some arm's tails are too heavy for it to exist."""


def contest(scores: Distribution, groups: Indices | None = None, sign: int = 1) -> Standing:
    """Ranks proper distributions. `sign` is -1 where lower is better."""
    groups = np.zeros(len(scores), dtype=np.intp) if groups is None else groups
    first, position = distinct_pairs(groups, scores.distinct_keys()[1])
    standing = _Contest(scores[first], np.unique(groups[first], return_inverse=True)[1], np.bincount(position), sign)
    return Standing(*(column[position] for column in standing.solve()))


class _Spans(NamedTuple):
    group: Indices
    low: Array
    high: Array

    def take(self, rows: Mask | Indices) -> "_Spans":
        return _Spans(self.group[rows], self.low[rows], self.high[rows])


class _Contest:
    """Arms are sorted by group, and each stands for `copies` equal ones. Positions u are such that higher is better."""

    def __init__(self, scores: Distribution, groups: Indices, copies: Indices, sign: int) -> None:
        self.scores, self.laws, self.groups, self.copies, self.sign = scores, scores.unbounded(), groups, copies, sign
        self.sizes = np.bincount(groups)
        self.starts = self.sizes.cumsum() - self.sizes
        self.lowest, self.highest = np.sort(sign * self.laws.quantile([[_TAIL], [1 - _TAIL]]), axis=0)
        self.means = np.where(_too_heavy(scores), np.nan, sign * scores.mean())
        self.best_mean = np.maximum.reduceat(self.means, self.starts)
        self.scale = np.fmin.reduceat(scores.sd(), self.starts)
        self.wins = np.zeros(len(groups))
        self.excess = np.zeros(len(self.sizes))
        """E[best] less the best of the means."""

    def solve(self) -> Standing:
        bounds = (np.maximum.reduceat(ends, self.starts) for ends in (self.lowest, self.highest))
        spans = _Spans(np.arange(len(self.sizes)), *bounds)
        spans = spans._replace(high=np.maximum(spans.high, spans.low + 4 * np.abs(np.spacing(spans.low))))
        while len(spans.group):
            # Rounding can keep a check from ever passing. Easing them as a group's panels multiply bounds the work.
            tolerance = _TOLERANCE * np.maximum(1, np.bincount(spans.group) / 8) ** 4
            batch = (self.sizes[spans.group].cumsum() - 1) // _PAIRS_AT_ONCE
            batches = np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1)
            unsettled = [self._split(spans.take(rows), tolerance) for rows in batches]
            spans = _Spans(*(np.concatenate(column) for column in zip(*unsettled, strict=True)))
        wins = np.maximum(
            self.wins, 1e-300 * (self.highest >= np.maximum.reduceat(self.lowest, self.starts)[self.groups])
        )
        p_best = wins / np.bincount(self.groups, wins * self.copies)[self.groups]
        loss = np.maximum(self.excess, 0)[self.groups] + (self.best_mean[self.groups] - self.means)
        return Standing(np.where(p_best < _TAIL, 0.0, p_best), loss)

    def _split(self, spans: _Spans, tolerance: Array) -> _Spans:
        """Cuts each span into panels, counts those that pass, and returns the others."""
        span, arm = runs(self.starts[spans.group], self.sizes[spans.group])
        reaches = self.highest[arm] >= spans.low[span]
        span, arm = span[reaches], arm[reaches]
        edges = np.linspace(spans.low, spans.high, _PARTS + 1)
        laws = self.laws[arm]
        cdf = np.maximum(laws.cdf(edges[:, span]) if self.sign > 0 else laws.sf(-edges[:, span]), 1e-30)
        all_below = np.exp(np.add.reduceat(np.log(cdf) * self.copies[arm], _firsts(span), axis=1))
        matters = (np.diff(all_below, axis=0) > _TAIL).ravel()
        panels = _Spans(np.tile(spans.group, _PARTS), edges[:-1].ravel(), edges[1:].ravel()).take(matters)
        if not matters.any():
            return panels
        panel = (np.arange(_PARTS)[:, None] * len(spans.group) + span).ravel()
        kept = matters[panel]
        ends = cdf[:-1].ravel()[kept], cdf[1:].ravel()[kept]
        allowed = tolerance[panels.group] / all_below[1:].ravel()[matters]
        passed = self._integrate(panels, matters.cumsum()[panel[kept]] - 1, np.tile(arm, _PARTS)[kept], ends, allowed)
        return panels.take(~passed)

    def _integrate(
        self, panels: _Spans, panel: Indices, arm: Indices, ends: tuple[Array, Array], allowed: Array
    ) -> Mask:
        """A panel passes if each arm's mass is what its CDF says, and the integrands' Legendre series have died out."""
        half, firsts, copies = (panels.high - panels.low) / 2, _firsts(panel), self.copies[arm]
        nodes = self.sign * (panels.low + half * (1 + _NODES[:, None]))
        density = np.exp(self.laws[arm].log_pdf(nodes[:, panel])) * half[panel]
        cdf = np.clip(ends[0] + _TO_RUNNING_INTEGRAL @ density, ends[0], np.maximum(*ends))
        winning = density / cdf * np.exp(np.add.reduceat(np.log(cdf) * copies, firsts, axis=1))[:, panel]
        best = np.add.reduceat(winning * copies, firsts, axis=1)
        values = self.sign * self.scores[self.starts[panels.group]].bounded(nodes)
        gain = best * (values - self.best_mean[panels.group])

        misfit = np.abs(_WEIGHTS @ density - (ends[1] - ends[0])) + 1e-4 * _last_terms(density)
        passed = np.add.reduceat(misfit / ends[1] * copies, firsts) <= allowed
        passed &= _last_terms(best) <= 1e4 * allowed
        passed &= ~(_last_terms(gain) > 1e4 * allowed * (_WEIGHTS @ np.abs(gain) + self.scale[panels.group]))
        passed |= half <= 64 * np.spacing(np.abs(panels.high))
        np.add.at(self.wins, arm, (_WEIGHTS @ winning) * passed[panel])
        np.add.at(self.excess, panels.group, (_WEIGHTS @ gain) * passed)
        return passed


def _too_heavy(scores: Distribution) -> Mask:
    """Tails that fall more slowly than x^-2, so that the part of the mean beyond the last panel is not negligible."""
    return np.asarray(np.isnan(scores.sd()) & (getattr(scores, "df", 0) < 2))


def _firsts(ascending: Indices) -> Indices:
    return np.flatnonzero(np.diff(ascending, prepend=-1))


def _last_terms(values: Array) -> Array:
    return np.asarray(np.abs(_TO_SERIES[-2:] @ values).sum(axis=0))
