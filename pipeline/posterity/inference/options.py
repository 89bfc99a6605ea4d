"""The options of a report, which every way of reading a ledger shares."""

import math
import re
import tomllib
from typing import Any

import msgspec

from posterity.config.metrics import PriorSetting
from posterity.errors import ConfigError
from posterity.ledger.spelling import key_text


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    by: list[str] | None = None
    """The key fields to keep. The others are summed over."""
    where: dict[str, str | list[str | None] | None] = {}
    since: str | None = None
    until: str | None = None
    """ISO 8601, in the config's time zone unless it has its own. `until` itself is left out."""
    settled: bool = False
    level: float = 0.95
    above: float | None = None
    prior: str | dict[str, Any] | list[dict[str, Any]] | None = None
    predict: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise ConfigError(f"level must lie between 0 and 1, such as 0.95, not {self.level:g}.")
        if self.above is not None and not math.isfinite(self.above):
            raise ConfigError(f"above must be a finite number, not {self.above}.")
        if self.predict is not None and not 0 < self.predict <= 1e15:
            raise ConfigError(f"predict must be above 0 and at most 1e15, not {self.predict:g}.")

    @property
    def wanted(self) -> dict[str, list[str | None]]:
        """The values in `where`, spelled as keys are. So empty text is the null key."""
        listed = {field: values if isinstance(values, list) else [values] for field, values in self.where.items()}
        return {field: list(map(key_text, values)) for field, values in listed.items()}


def parse_prior(prior: str | dict[str, Any] | list[dict[str, Any]]) -> PriorSetting:
    """A prior as typed on a command line: as in the config, but the outer braces may be left out.

    >>> parse_prior("alpha=30,beta=.5")
    {'alpha': 30, 'beta': 0.5}
    """
    if not isinstance(prior, str):
        return prior
    text = re.sub(r"(?<!\d)\.(?=\d)", "0.", prior.strip())
    if text in ("empirical", "pooled"):
        return "empirical" if text == "empirical" else "pooled"
    try:
        setting: PriorSetting = tomllib.loads("p = " + (text if text[:1] in "[{" else f"{{{text}}}"))["p"]
    except (ValueError, RecursionError):
        raise ConfigError(f'prior must be such as "alpha=30,beta=70", empirical or pooled, not "{prior}".') from None
    return setting
