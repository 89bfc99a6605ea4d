"""Simulated events in the order in which they arrive, a bounded batch at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from posterity.events.simulation.draw import Drawer
from posterity.events.simulation.render import Renderer
from posterity.events.simulation.world import World

BATCH = 250_000


class Batch(NamedTuple):
    impressions: pl.DataFrame
    outcomes: pl.DataFrame


class Traffic:
    """Impressions `gap_us` apart from `start_us`, and what follows them. Another start gives other ids and draws."""

    def __init__(self, world: World, start_us: int, gap_us: float, *, epoch: bool = False) -> None:
        rng = np.random.default_rng([world.scenario.seed, start_us % 2**64])
        self._renderer = Renderer(world, rng.integers(0, 2**64, 2, dtype=np.uint64), epoch)
        self._drawer = Drawer(world, rng)
        self._start_us, self._gap_us = start_us, gap_us
        self._impressions, self._outcomes = _Mail(), _Mail()
        self.drawn = 0

    def history(self, count: int, until_us: float = math.inf) -> Iterator[Batch]:
        """`count` impressions, with all that follows them and arrives by `until_us`."""
        while count - self.drawn > BATCH:
            yield self._advance(BATCH, self._start_us + (self.drawn + BATCH) * self._gap_us)
        yield self._advance(count - self.drawn, until_us)

    def until(self, now_us: int, limit: float = math.inf) -> Batch:
        """What has arrived since the last call, of `limit` impressions in all. A backlog takes several calls."""
        due = min((now_us - self._start_us) // self._gap_us + 1, limit, self.drawn + BATCH)
        return self._advance(max(0, int(due) - self.drawn), now_us)

    def _advance(self, count: int, until_us: float) -> Batch:
        serials = np.arange(self.drawn, self.drawn + count)
        self.drawn += count
        impressions, outcomes = self._drawer.draw(serials, self._start_us + (serials * self._gap_us).astype(np.int64))
        return Batch(
            self._renderer.impressions(self._impressions.deliver(impressions, until_us)),
            self._renderer.outcomes(self._outcomes.deliver(outcomes, until_us)),
        )


class _Mail:
    """Events that are drawn and have not arrived yet."""

    def __init__(self) -> None:
        self._waiting: list[pl.DataFrame] = []

    def deliver(self, posted: pl.DataFrame, until_us: float) -> pl.DataFrame:
        events = pl.concat([*self._waiting, posted], rechunk=True)
        arrivals_us = events["arrival_us"].to_numpy()
        due = np.flatnonzero(arrivals_us <= until_us)
        self._waiting = [events.filter(arrivals_us > until_us)]
        return events[due[np.argsort(arrivals_us[due], kind="stable")]]
