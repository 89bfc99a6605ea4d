"""Where events come from, and which of their fields matter."""

from typing import ClassVar

from posterity.config.base import Settings, Where, duration_us


class Source(Settings, frozen=True, kw_only=True):
    """One kind of event."""

    topic: str
    id: str | list[str] | None = None
    time: str | None = None
    where: Where = {}
    time_format: str | None = None

    reading_only: ClassVar[frozenset[str]] = frozenset({"time_format"})


class Impressions(Source, frozen=True, kw_only=True):
    """The `[impressions]` table."""


class Outcome(Source, frozen=True, kw_only=True):
    """An `[outcomes.KIND]` table."""

    impression: str | list[str]
    cancels: str | None = None
    window: str | None = None

    durations: ClassVar[frozenset[str]] = frozenset({"window"})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cancels is not None and self.window is None:
            raise ValueError("cancels needs a window: how long after the impression it may still cancel")
        if self.cancels is None and self.window is not None:
            raise ValueError("window belongs to the metric, unless this outcome cancels another")

    @property
    def window_us(self) -> int:
        return duration_us(self.window) if self.window else 0
