"""Draws impressions and all that follows them, as numbers: text is made only when an event is delivered."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.config.base import SECOND_US
from posterity.events.simulation.world import AMOUNT_SHAPE, COUNTRIES, DEVICES, PLACEMENTS, World

OUTCOME_TYPES = ("click", "purchase", "refund")
_RETRY_US = 2 * SECOND_US
_SLOW_CLOCK_US = 20 * SECOND_US  # within a metric's default skew
_REFUND_DELAYS = 4  # in units of the purchase delay


class Drawer:
    """Every row has the `serial` of its impression, the `time_us` it is stamped with, and its `arrival_us`."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self._world, self._scenario, self._rng = world, world.scenario, rng
        self._ad_edges = np.cumsum(world.shares)[:-1]

    def draw(self, serials: NDArray[np.int64], times_us: NDArray[np.int64]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Impressions and outcomes, duplicates included."""
        count, scenario = len(serials), self._scenario
        ads = np.searchsorted(self._ad_edges, self._rng.random(count))
        placements = self._pick(PLACEMENTS.values(), count)
        clicked = self._some(self._world.click_rates[ads, placements], count)
        clicked_us = self._after(times_us[clicked], scenario.click_delay_us)

        # An early click is stamped by a slow clock, and its impression is held up on the way.
        early = self._some(scenario.early, len(clicked))
        stamps_us, arrivals_us = clicked_us.copy(), times_us.copy()
        stamps_us[early] = times_us[clicked[early]] - self._rng.integers(1000, _SLOW_CLOCK_US, len(early))
        clicked_us[early] = times_us[clicked[early]]
        arrivals_us[clicked[early]] = self._after(clicked_us[early], _RETRY_US)

        impressions = pl.DataFrame(
            {
                "serial": serials,
                "time_us": times_us,
                "arrival_us": arrivals_us,
                "ad": ads,
                "placement": placements,
                "country": self._pick(COUNTRIES.values(), count),
                "device": self._pick(DEVICES.values(), count),
            }
        )
        clicks = _outcomes("click", serials[clicked], clicked_us).with_columns(time_us=stamps_us)
        outcomes = pl.concat([clicks, *self._orders(serials[clicked], ads[clicked], clicked_us)])
        return self._repeated(impressions), self._repeated(outcomes)

    def _orders(
        self, serials: NDArray[np.int64], ads: NDArray[np.int64], clicked_us: NDArray[np.int64]
    ) -> Iterable[pl.DataFrame]:
        bought = self._some(self._world.purchase_rates[ads], len(ads))
        bought_us = self._after(clicked_us[bought], self._scenario.purchase_delay_us)
        amounts = self._rng.gamma(AMOUNT_SHAPE, self._world.mean_amounts[ads[bought]] / AMOUNT_SHAPE)
        yield _outcomes("purchase", serials[bought], bought_us).with_columns(amount=amounts.round(2).clip(0.01))
        refunded = self._some(self._scenario.refund_rate, len(bought))
        refunded_us = self._after(bought_us[refunded], _REFUND_DELAYS * self._scenario.purchase_delay_us)
        yield _outcomes("refund", serials[bought[refunded]], refunded_us)

    def _repeated(self, events: pl.DataFrame) -> pl.DataFrame:
        again = events[self._some(self._scenario.duplicates, len(events))]
        return pl.concat(
            [events, again.with_columns(arrival_us=self._after(again["arrival_us"].to_numpy(), _RETRY_US))]
        )

    def _some(self, chance: float | NDArray[np.float64], count: int) -> NDArray[np.int64]:
        return np.flatnonzero(self._rng.random(count) < chance)

    def _after(self, times_us: NDArray[np.int64], mean_us: int) -> NDArray[np.int64]:
        return times_us + self._rng.exponential(mean_us, len(times_us)).astype(np.int64)

    def _pick(self, shares: Iterable[float], count: int) -> NDArray[np.uint8]:
        """Shares are whole percentages, which makes a draw one look-up."""
        percents = [round(100 * share) for share in shares]
        table = np.repeat(np.arange(len(percents), dtype=np.uint8), percents)
        return table[self._rng.integers(0, 100, count, dtype=np.uint8)]


def _outcomes(kind: str, serials: NDArray[np.int64], times_us: NDArray[np.int64]) -> pl.DataFrame:
    events = pl.DataFrame({"serial": serials, "time_us": times_us, "arrival_us": times_us})
    return events.with_columns(type=pl.lit(OUTCOME_TYPES.index(kind), pl.UInt8), amount=pl.lit(None, pl.Float64))
