"""Thompson sampling: draw once from each candidate's posterior, and take the best."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, Self

import msgspec
import numpy as np

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.families.arrays import Array
from posterity.inference.basis import Basis
from posterity.inference.beliefs import Beliefs, beliefs
from posterity.inference.decisions.contest import contest
from posterity.inference.decisions.indices import Indices
from posterity.inference.decisions.requests import Choice, ChooseRequest, Key
from posterity.inference.decisions.sampling import Signed, product_ranks
from posterity.inference.decisions.slate import Slate, known_candidates, slate_of
from posterity.inference.decisions.table import Table
from posterity.inference.options import Options
from posterity.inference.selection import select
from posterity.ledger.ledger import Ledger

_REMEMBERED_CANDIDATES = 200_000
_SLATE_OVERHEAD = 20
_SIMULATED_DRAWS = 2_000_000
_DELAY_NOTE = "Trials are pending, so this choice rests on posteriors corrected for delay."
_encode = msgspec.msgpack.Encoder(enc_hook=str).encode


class _Generators(threading.local):
    def __init__(self) -> None:
        self.fresh, self.seeded = np.random.default_rng(), np.random.default_rng()


_generators = _Generators()
os.register_at_fork(after_in_child=_generators.__init__)  # type: ignore[misc]


class Chooser:
    """Chooses on one snapshot of the posteriors. It never changes, so threads may share it.

    Derive each successor from the newest chooser, on one thread.
    """

    def __init__(self, config: Config, snapshot: str = "", tables: Mapping[str, Table] | None = None) -> None:
        self.config, self.snapshot, self._tables = config, snapshot, dict(tables or {})
        self._load: Callable[[str], Table] | None = None
        self._slates: OrderedDict[bytes, Slate] = OrderedDict()
        self._remembered, self._lock = 0, threading.Lock()

    @classmethod
    def of(cls, ledger: Ledger, options: Options | None = None) -> Self:
        """From a ledger, whose digest names the snapshot. A metric is read when it is first asked about."""

        def load(metric: str) -> Table:
            cells, basis = select(ledger, metric, options or Options())
            return Table.of(beliefs(ledger.config, metric, cells, basis, comparing=True), basis)

        chooser = cls(ledger.config, ledger.digest)
        chooser._load = load
        return chooser

    def loaded(self, metric: str, found: Beliefs, basis: Basis, snapshot: str) -> Self:
        """A successor with all of one metric's keys replaced. It is needed whenever the prior in force changes."""
        return type(self)(self.config, snapshot, self._tables | {metric: Table.of(found, basis)})

    def updated(self, metric: str, found: Beliefs, snapshot: str, basis: Basis | None = None) -> Self:
        """A successor with just these keys replaced or added."""
        table = self._table(metric)
        return type(self)(self.config, snapshot, self._tables | {metric: table.updated(found, basis or table.basis)})

    def renamed(self, snapshot: str) -> Self:
        return type(self)(self.config, snapshot, self._tables)

    def choose(self, request: ChooseRequest) -> Choice:
        metrics = (request.metric,) if isinstance(request.metric, str) else tuple(request.metric)
        tables = [self._table(metric) for metric in metrics]
        candidates = known_candidates(tables, request) if request.candidates is None else request.candidates
        explored = request.floor * len(candidates)
        if explored > 1 + 1e-9:
            raise ConfigError(f"floor cannot be {request.floor:g} for each of {len(candidates):,} candidates.")
        repeatable = request.seed is not None or request.unit is not None
        slate = self._slate(metrics, tables, candidates, request, repeatable)
        rng = _seeded(metrics, request) if repeatable else _generators.fresh
        sign = _sign(tables, request)
        weights = None if request.weights is None else _weights(request.weights, slate.order)

        if explored and rng.random() < explored:
            places = _top(rng.random(len(candidates)), request.k).tolist()
        elif weights is None and request.k == len(tables) == sign == 1:
            places = [slate.samplers[0].highest(rng, repeatable)]
        else:
            ranks = _ranks(slate, weights, sign, rng, None)
            places = [int(ranks.argmax())] if request.k == 1 else _top(ranks, request.k).tolist()
        indices = places if slate.order is None else slate.order[places].tolist()
        choice = Choice([candidates[index] for index in indices], indices, self.snapshot)
        if request.propensity:
            chances = _chances(tables, slate, weights, sign, rng, places)
            choice.propensities = (request.floor + max(1 - explored, 0) * chances).tolist()
        for table in tables:
            if table.basis.open_us is not None:
                choice.notes = (_DELAY_NOTE,)
        return choice

    def _table(self, metric: str) -> Table:
        if metric not in self._tables:
            self.config.metric(metric)
            if self._load is None:
                raise ConfigError(f"metric names {metric}, which this chooser was not given.")
            self._tables[metric] = self._load(metric)
        return self._tables[metric]

    def _slate(
        self, metrics: Any, tables: list[Table], candidates: list[Key], request: ChooseRequest, repeatable: bool
    ) -> Slate:
        """Callers tend to send the same candidates again and again, so they are remembered.

        As bytes, they are quick to hash, and 1 differs from True as it does in a key.
        """
        listed = candidates if isinstance(candidates, list) else list(candidates)
        try:
            name = _encode((metrics, listed, request.context, repeatable))
        except (OverflowError, UnicodeError):
            return slate_of(tables, candidates, request, repeatable)
        if (slate := self._slates.get(name)) is None:
            slate = slate_of(tables, candidates, request, repeatable)
            with self._lock:
                self._remembered += 0 if name in self._slates else len(candidates) + _SLATE_OVERHEAD
                self._slates[name] = slate
                while self._remembered > _REMEMBERED_CANDIDATES:
                    self._remembered -= len(self._slates.popitem(last=False)[1].rows[0]) + _SLATE_OVERHEAD
        return slate


def _seeded(metrics: tuple[str, ...], request: ChooseRequest) -> np.random.Generator:
    """Setting a generator's state is several times quicker than making one."""
    context = sorted((field, str(value)) for field, value in request.context.items())
    text = ascii((metrics, context, request.seed, None if request.unit is None else str(request.unit)))
    number = int.from_bytes(hashlib.sha256(text.encode()).digest())
    state = {"state": number >> 128, "inc": number & (2**128 - 1) | 1}
    rng = _generators.seeded
    rng.bit_generator.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
    return rng


def _sign(tables: list[Table], request: ChooseRequest) -> int:
    better = request.better or tables[0].family.metric.better
    if request.better is None and len(tables) > 1 and any(table.family.metric.better != better for table in tables):
        raise ConfigError(
            "better must be given, since higher is better for some of these metrics and lower for others."
        )
    return 1 if better == "higher" else -1


def _weights(given: list[float], order: Indices | None) -> Signed:
    weights = np.array(given, dtype=np.float64)
    if not 0 <= weights.min() <= weights.max() < np.inf:
        raise ConfigError("weights must be finite and not negative.")
    with np.errstate(divide="ignore"):
        return np.log(weights if order is None else weights[order]), False


def _ranks(slate: Slate, weights: Signed | None, sign: int, rng: np.random.Generator, size: int | None) -> Array:
    if weights is None and len(slate.samplers) == 1:
        ranks = slate.samplers[0].ranks(rng, size)
    else:
        ranks = product_ranks([each.signed(rng, size) for each in slate.samplers] + ([weights] if weights else []))
    return ranks if sign > 0 else -ranks


def _top(ranks: Array, k: int) -> Indices:
    """The positions of the k highest along the last axis, highest first."""
    k = min(k, ranks.shape[-1])
    top = np.argpartition(-ranks, k - 1)[..., :k]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(ranks, top, -1)), -1)


def _chances(
    tables: list[Table], slate: Slate, weights: Signed | None, sign: int, rng: np.random.Generator, places: list[int]
) -> Array:
    """Of each pick at its rank, before the floor. Only one plain pick has an integral; others are simulated.

    A simulation counts the real draw among its own, so that no chance is 0 and its inverse has little bias.
    """
    if weights is None and len(tables) == len(places) == 1 and tables[0].known:
        return np.maximum(contest(tables[0].scores[slate.rows[0]], sign=sign).p_best[places], 1e-13)
    size = int(np.clip(_SIMULATED_DRAWS // len(slate.rows[0]), 50, 10_000))
    hits = (_top(_ranks(slate, weights, sign, rng, size), len(places)) == places).sum(axis=0)
    return np.asarray((hits + 1) / (size + 1))
