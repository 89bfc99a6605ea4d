"""The delay curve: the share of a trial's outcomes that has arrived by each age.

A histogram of the delays seen so far is too short, since young trials can only have shown short delays. So each band
of delay is compared with the earlier bands only among trials old enough to have shown both: the reverse hazard
h = P(in this band | in this band or earlier), as in the actuaries' chain ladder. The curve is the product of 1 - h over
the later bands. For bands that few trials or none have reached, h comes from those smooth curves that fit the rest,
and their disagreement is the curve's doubt. No fit can rule out outcomes later than the oldest trial's age, so a
further doubt depends only on how much of the window is unseen.
"""

from functools import lru_cache

import msgspec
import numpy as np
import polars as pl

from posterity.config.base import SECOND_US
from posterity.families.arrays import Array, floats, ratio
from posterity.inference.starts import Ages
from posterity.ledger.timing import BAND_EDGES_US

_MISFIT = 0.04
"""The relative variance by which a band's count may differ from any smooth curve, however much data there is."""
_LOCAL = 4
"""Delays this many times shorter than the oldest trial's age count for less: they say little of the tail."""
_LEAST_DOUBT = 0.35
"""Of whatever is extrapolated, as a standard deviation on the log scale."""
_UNSEEN_DOUBT = 0.18
"""The same for outcomes that no curve foresees, per unit of log(window / age) that no trial has lived through."""
_LATELY, _TRICKLE = 8, 0.02
"""Outcomes have all but stopped if the last so many bands seen brought less than this share of them."""
_MOST_LEAN = 2
"""On the log scale. Any more, and the widest interval would no longer reach down to the outcomes counted."""
_FEW = 5
"""Outcomes too few to show whether they have stopped."""
_RARE = 3e-3
"""Fewer outcomes per trial than this suggest that most of them are still to come."""


class DelayCurve(msgspec.Struct, frozen=True):
    ages_s: tuple[float, ...]
    shares: tuple[float, ...]
    doubts: tuple[float, ...]
    """The standard deviation of each share's logarithm."""


def configured_curve(window_s: float, mean_s: float) -> DelayCurve:
    """Exponential delays, cut off at the window."""
    edges = _edges(window_s)
    shares = ratio(-np.expm1(-edges / mean_s), -np.expm1(-window_s / mean_s), 1.0)
    return _curve(edges, shares, np.zeros(len(edges)))


def learned_curve(window_s: float, delays: pl.DataFrame, trials: Ages) -> DelayCurve:
    """From one metric's rows of `$delays`, and the ages of its trials in the buckets that are still open."""
    edges = _edges(window_s)
    inside, earlier = _at_risk(edges, delays, trials)
    shares, log_hazards, log_rests, log_prior = _smooth_curves(window_s)
    seen, outcomes = inside + earlier, float(delays["n"].cast(pl.Float64).sum())
    heed = np.minimum(edges[1:] * _LOCAL / edges[1:][seen > 0].max(initial=1e-9), 1) ** 2 / (1 + _MISFIT * inside)
    fit = (heed * (inside * log_hazards + earlier * log_rests)).sum(axis=1) + log_prior
    fit += _log_plausibility(edges, shares, outcomes, trials)
    weights = np.exp(fit - fit.max())[:, None]
    weights /= weights.sum()

    trust = seen / (seen + 1)
    smooth = (weights * log_rests).sum(axis=0)
    rests = (earlier + np.exp(smooth)) / (seen + 1)
    guessed = _over_later_bands(log_rests * (1 - trust))
    guess = (weights * guessed).sum(axis=0)
    variance = np.maximum((weights * (guessed - guess) ** 2).sum(axis=0), (_LEAST_DOUBT * guess) ** 2)
    variance += _over_later_bands(trust * (1 - rests) / (earlier + 1))
    unseen = _unseen_doubt(edges, seen) ** 2
    log_shares = _over_later_bands(np.log(rests)) - np.minimum(unseen * _lean(rests[seen > 0], outcomes), _MOST_LEAN)
    return _curve(edges, np.exp(log_shares), np.sqrt(variance + unseen))


def _lean(rests: Array, outcomes: float) -> float:
    """Unforeseen outcomes can only add to a rate, so the curve is lowered by this multiple of their variance.

    It is near 0 once many outcomes have come and then stopped, as clicks do.
    """
    lately = 1 - float(rests[-_LATELY:].prod())
    return lately / (lately + _TRICKLE) + _FEW / (outcomes + _FEW)


def _log_plausibility(edges: Array, shares: Array, outcomes: float, trials: Ages) -> Array:
    """Of the rate that each curve implies. A long silence has no shape to fit, but it does favour the slow curves."""
    band = np.clip(np.searchsorted(edges, trials.mean) - 1, 0, len(edges) - 1)
    observed = (shares * np.bincount(band, trials.n, len(edges))).sum(axis=1)
    return floats(-np.log1p((_RARE * observed / (outcomes + 1)) ** 2))


def _unseen_doubt(edges: Array, seen: Array) -> Array:
    """At each edge, the doubt about later outcomes, whatever the shape of the earlier ones.

    Trials that lived through a band and showed k outcomes leave room for about 1 in k more, so a few stray old trials
    do not end the doubt, and ordinary traffic does.
    """
    unseen = _UNSEEN_DOUBT * np.log(edges[-1] / np.maximum(edges[:-1], edges[1:2]))
    room = np.minimum(unseen, ratio(1, _most_in_later_bands(seen), np.inf))
    return np.append(_most_in_later_bands(room), 0)


def _edges(window_s: float) -> Array:
    edges = BAND_EDGES_US / SECOND_US
    return np.append(edges[edges < window_s], window_s)


def _at_risk(edges: Array, delays: pl.DataFrame, trials: Ages) -> tuple[Array, Array]:
    """For each band after the first: its outcomes, and the earlier ones of the trials that have lived through it."""
    buckets, row = np.unique(trials.bucket, return_inverse=True)
    band = np.searchsorted(edges, trials.mean, side="right")
    partly = np.interp(trials.mean, edges, np.arange(len(edges))) % 1
    reached, within = np.zeros((2, len(buckets) + 1, len(edges) + 1))
    np.add.at(reached, (row, band), trials.n)
    np.add.at(within, (row, band), trials.n * partly)
    reached[-1, -1] = 1  # The last row stands for all the settled buckets.
    lived = ratio(_over_later_bands(reached[:, 1:])[:, :-1] + within[:, :-1], reached.sum(axis=1, keepdims=True), 0.0)

    counts, bucket = np.zeros_like(lived), delays["bucket"].to_numpy()
    rows = np.where(np.isin(bucket, buckets), np.searchsorted(buckets, bucket), -1)
    np.add.at(counts, (rows, delays["band"].to_numpy()), delays["n"].cast(pl.Float64).to_numpy())
    in_full = np.cumsum(ratio(counts, lived, 0.0), axis=1)
    return (counts * (lived > 0)).sum(axis=0)[1:], (in_full[:, :-1] * lived[:, 1:]).sum(axis=0)


@lru_cache(maxsize=16)
def _smooth_curves(window_s: float) -> tuple[Array, Array, Array, Array]:
    """Many plausible curves: their shares, log h and log(1 - h) for each band, and the log of their prior weights.

    They are Weibull and log-logistic, with scales from a millionth of the window to twice it, and some have a share of
    outcomes that comes at once.
    """
    scaled = _edges(window_s) / (window_s * 2 ** np.arange(-20, 1.1, 0.5))[:, None]
    slow = np.concatenate(
        [-np.expm1(-(scaled**power)) for power in (0.5, 0.7, 1, 1.4, 2)]
        + [scaled**power / (1 + scaled**power) for power in (1, 1.6, 2.5)]
    )
    slow /= slow[:, -1:]
    at_once = {1e-12: 0.7, 1 - 1e-9: 0.2} | dict.fromkeys((0.1, 0.25, 0.4, 0.6, 0.8, 0.95), 0.1 / 6)
    shares = np.concatenate([share + (1 - share) * slow for share in at_once])
    hazards = np.clip(np.diff(shares) / shares[:, 1:], 1e-9, 1 - 1e-9)
    return shares, np.log(hazards), np.log1p(-hazards), np.log(np.repeat(list(at_once.values()), len(slow)))


def _over_later_bands(values: Array) -> Array:
    """At each edge, the sum over the bands beyond it."""
    sums = np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
    return np.concatenate([sums, np.zeros((*values.shape[:-1], 1))], axis=-1)


def _most_in_later_bands(values: Array) -> Array:
    """For each band, the largest of its own value and the later ones."""
    return np.maximum.accumulate(values[::-1])[::-1]


def _curve(*columns: Array) -> DelayCurve:
    return DelayCurve(*(tuple(column.tolist()) for column in columns))
