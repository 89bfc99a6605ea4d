"""What a user chooses about the simulated world."""

from dataclasses import dataclass

from posterity.config.base import DAY_US, SECOND_US


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Rates are means over the ads, and delays are means of exponential distributions."""

    seed: int = 0
    ads: int = 100
    zipf: float = 1.0
    click_rate: float = 0.03
    purchase_rate: float = 0.1
    refund_rate: float = 0.05
    click_delay_us: int = 120 * SECOND_US
    purchase_delay_us: int = DAY_US // 2
    duplicates: float = 0.01
    early: float = 0.01
