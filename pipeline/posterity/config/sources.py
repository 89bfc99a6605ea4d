"""Where events come from, and which of their fields matter."""

from typing import Annotated, ClassVar, Literal

import msgspec

from posterity.config.base import Settings, Where, check_timezone, duration_us, listed

EPOCH_FORMATS = {"epoch_s": 10**9, "epoch_ms": 10**6, "epoch_us": 10**3, "epoch_ns": 1, "excel": 86_400 * 10**9}
"""Each `time_format` that is a number, and the nanoseconds in its unit."""

FILE_SETTINGS = ("format", "delimiter", "columns", "encoding", "decimal", "totals")
"""How a topic's files are laid out. One source of the topic may state them for all."""


class Source(Settings, frozen=True, kw_only=True):
    """One kind of event."""

    topic: str
    id: str | list[str] | None = None
    time: str | None = None
    where: Where = {}
    unnest: str | list[str] | None = None
    time_format: str | None = None
    timezone: str | None = None

    format: Literal["json", "csv", "parquet", "avro"] | None = None
    delimiter: Annotated[str, msgspec.Meta(pattern=r"^[\t -!#-~]\Z")] | None = None
    columns: list[str] | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    totals: bool | None = None

    reading_only: ClassVar[frozenset[str]] = frozenset({"time_format", *FILE_SETTINGS})

    def __post_init__(self) -> None:
        super().__post_init__()
        for setting in ("id", "unnest", "columns"):
            if getattr(self, setting) == []:
                raise ValueError(f"{setting} must name at least one field")
        if self.time_format is not None and "%" not in self.time_format and self.time_format not in EPOCH_FORMATS:
            raise ValueError(f'time_format must be a pattern such as "%d/%m/%Y", or one of {", ".join(EPOCH_FORMATS)}')
        if self.timezone:
            check_timezone(self.timezone)
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f'encoding must be such as "cp1252" or "utf-16", not "{self.encoding}"') from None
        if self.unnest and self.id and not any(map(self.is_per_item, self.identity)):
            name = listed(self.unnest)[0]
            raise ValueError(
                f'the items of "{name}" would all share one id, so add a field of the item to id: '
                f'"{name}", "{name}.FIELD" or "$position"'
            )

    @property
    def identity(self) -> list[str]:
        """The fields that tell one event from another."""
        return listed(self.id)

    def is_per_item(self, field: str) -> bool:
        """Whether a field differs between the items of the `unnest` list."""
        return any(field == "$position" or f"{field}.".startswith(f"{name}.") for name in listed(self.unnest))


class Impressions(Source, frozen=True, kw_only=True):
    """The `[impressions]` table."""

    clicked: str | None = None
    """A second list, which names the items for which the field `$clicked` is true."""
    item: str | None = None
    """The field by which `clicked` names them, where the items are objects."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clicked is not None and self.unnest is None:
            raise ValueError("clicked needs unnest, the list of the items shown")
        if self.item is not None and (self.clicked is None or not self.is_per_item(self.item)):
            raise ValueError('item goes with clicked, and is a field of the unnested list, such as "items.sku"')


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
    def identity(self) -> list[str]:
        return listed(self.impression) + listed(self.id)

    @property
    def window_us(self) -> int:
        return duration_us(self.window) if self.window else 0
