"""Times as options take them and messages give them, in the config's time zone."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.ledger.layout import EARLIEST_US, LATEST_US

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def parse_time(config: Config, text: str, option: str) -> int:
    """Microseconds since the epoch. A year or a month stands for its first day."""
    whole = text + "-01" * (2 - text.count("-")) if re.fullmatch(r"\d{4}(-\d\d)?", text) else text
    try:
        time = datetime.fromisoformat(whole)
    except ValueError:
        time = datetime.min
    if not 1 < time.year < 9999:
        raise ConfigError(f'{option} must be a date or time such as 2025-03-01 or 2025-03-01T12:00, not "{text}".')
    return (time.replace(tzinfo=time.tzinfo or ZoneInfo(config.timezone)) - _EPOCH) // _MICROSECOND


def show_time(config: Config, time_us: int) -> str:
    """As `parse_time` reads it. The offset tells apart the two hours that are alike when clocks go back.

    A bucket of many years may reach past the calendar, and is then shown to its edge.
    """
    time = (_EPOCH + min(max(time_us, EARLIEST_US), LATEST_US) * _MICROSECOND).astimezone(ZoneInfo(config.timezone))
    text = time.isoformat(timespec="seconds")
    return text[:10] if "T00:00:00" in text and not time.fold else text
