"""The columns in which decoded events reach `tally`.

Every column has a fixed width, and holds what the counting rules need and nothing else:

    source           UInt8        position in `config.sources`; 0 is an impression
    id_hi, id_lo     UInt64       digest of the impression's id; absent if impressions have no `id`
    time             Int64        microseconds since the epoch; 0 where the source has no `time`
    own_hi, own_lo   UInt64       digest of an outcome's own id; absent if no outcome has an `id`
    key:FIELD        Categorical  null for the null key, and on outcomes
    where:METRIC     Boolean      whether an impression meets that metric's `where`
    value:N          Int128       a `Reading`, or a `Fault`

A column that does not apply to a row's source holds 0 or false. Only keys are ever null.
"""

from enum import IntEnum
from typing import Literal, NamedTuple

import polars as pl

from posterity.config import Config, Metric
from posterity.errors import ConfigError
from posterity.families import family_of
from posterity.families.statistic import Input, Kind
from posterity.ledger.shapes import shapes_of

KEY = pl.Categorical(pl.Categories("keys", "posterity"))
"""Its codes are local to the process: never store or send them without their text."""
_KEEPS_THE_CODES = pl.Series(dtype=KEY)
"""Polars starts the codes afresh whenever no column has the type, yet windows and spilled replays hold bare codes."""

ID = ("id_hi", "id_lo")
OWN_ID = ("own_hi", "own_lo")
VALUE_LIMIT = 10**24
FAULT_BASE = 10**30
EARLIEST_US, LATEST_US = -62_135_510_400_000_000, 253_370_764_800_000_000
"""Times lie in the years 1 to 9998; a decoder rejects any other."""


class Fault(IntEnum):
    """Why a value cannot be used. The column then holds `FAULT_BASE + fault`."""

    MISSING = 0
    NOT_A_NUMBER = 1
    TOO_LARGE = 2
    ROUNDS_TO_ZERO = 3
    NOT_YES_OR_NO = 4
    NEGATIVE_COUNT = 5
    FRACTIONAL_COUNT = 6
    UNKNOWN_CATEGORY = 7

    @property
    def reason(self) -> str:
        return self.name.lower().replace("_", " ")


class Reading(NamedTuple):
    """How a value column is filled. Metrics that read a field alike share the column."""

    source: int
    field: str
    kind: Kind
    decimals: int
    missing: Literal["zero", "skip"] | None
    categories: tuple[str | int | float | bool, ...]


class Layout:
    """The event columns of one config. They do not depend on the order of its tables."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.sources = {kind: number for number, kind in enumerate(config.sources)}
        self.metrics = dict(sorted(config.metrics.items()))
        self.families = {}
        for name, metric in self.metrics.items():
            try:
                self.families[name] = family_of(metric)
            except ConfigError as error:
                raise ConfigError(f"In metrics.{name}: {error}") from None
        self.shapes = shapes_of(config)
        fields = {field for metric in self.metrics.values() for field in metric.keys.values()}
        self.keys = {field: f"key:{field}" for field in sorted(fields)}
        self.wheres = {name: f"where:{name}" for name, metric in self.metrics.items() if metric.where}
        self.values: dict[Reading, str] = {}
        for name, metric in self.metrics.items():
            for value in self.families[name].inputs:
                if value.field is not None:
                    self.values.setdefault(self.reading(metric, value), f"value:{len(self.values)}")
        has_own_ids = any(outcome.id is not None for outcome in config.outcomes.values())
        self.schema = pl.Schema(
            {"source": pl.UInt8()}
            | dict.fromkeys(ID if config.impressions.id is not None else (), pl.UInt64())
            | {"time": pl.Int64()}
            | dict.fromkeys(OWN_ID if has_own_ids else (), pl.UInt64())
            | dict.fromkeys(self.keys.values(), KEY)
            | dict.fromkeys(self.wheres.values(), pl.Boolean())
            | dict.fromkeys(self.values.values(), pl.Int128())
        )

    def mapped(self, source: int) -> list[str]:
        """The columns beyond ids and time that a source fills."""
        values = [column for reading, column in self.values.items() if reading.source == source]
        return values if source else [*self.keys.values(), *self.wheres.values(), *values]

    def reading(self, metric: Metric, value: Input) -> Reading:
        """Values come from the metric's outcome, if it has one; but an impression's exposure is its own."""
        assert value.field is not None
        on_impression = metric.outcome is None or (metric.awaits_outcome and value.setting == "exposure")
        return Reading(
            source=0 if on_impression else self.sources[metric.outcome or ""],
            field=value.field,
            kind=value.kind,
            decimals=metric.decimals if value.kind == "real" else 0,
            missing=metric.missing,
            categories=tuple(metric.categories or ()) if value.kind == "label" else (),
        )
