"""The truth behind simulated traffic: how often each ad is shown, clicked and bought from."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from posterity.events.simulation.scenario import Scenario

PLACEMENTS = {"feed": 0.5, "search": 0.3, "sidebar": 0.2}
COUNTRIES = {"US": 0.4, "GB": 0.15, "DE": 0.15, "IN": 0.1, "BR": 0.1, "JP": 0.1}
DEVICES = {"phone": 0.6, "desktop": 0.3, "tablet": 0.1}
PLACEMENT_LIFTS = np.array([1.0, 1.4, 0.4])  # they average 1 over the placements' shares
AMOUNT_SHAPE = 4.0
_RATE_SHAPE = 4.0


class World:
    """Each ad's true rates. They depend on the scenario alone, not on how much traffic is drawn or when."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        rng, ads = np.random.default_rng(scenario.seed), scenario.ads
        weights = np.arange(1.0, ads + 1) ** -scenario.zipf
        self.shares = weights / weights.sum()
        self.names = pl.select(pl.format("ad-{}", pl.int_range(1, ads + 1))).to_series()
        self.click_rates = np.minimum(1, np.outer(_rates(rng, scenario.click_rate, ads), PLACEMENT_LIFTS))
        self.purchase_rates = _rates(rng, scenario.purchase_rate, ads)
        self.mean_amounts = rng.lognormal(np.log(40), 0.5, ads).round(2)

    def truth(self) -> pl.DataFrame:
        """What the metrics tend to once every outcome is in, per ad and placement. `cvr` is net of refunds."""
        ad, placement = np.divmod(np.arange(self.click_rates.size), len(PLACEMENTS))
        return pl.DataFrame(
            {
                "ad": self.names.gather(ad),
                "placement": pl.Series(list(PLACEMENTS)).gather(placement),
                "share": np.outer(self.shares, list(PLACEMENTS.values())).ravel(),
                "ctr": self.click_rates.ravel(),
                "cvr": self.purchase_rates[ad] * (1 - self.scenario.refund_rate),
                "order_value": self.mean_amounts[ad],
            }
        )


def _rates(rng: np.random.Generator, mean: float, count: int) -> NDArray[np.float64]:
    if mean in (0, 1):
        return np.full(count, float(mean))
    return rng.beta(_RATE_SHAPE, _RATE_SHAPE * (1 - mean) / mean, count)
