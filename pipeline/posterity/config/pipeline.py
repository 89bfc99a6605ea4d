"""The whole config, and the checks that span its tables."""

import hashlib
import re
from typing import Annotated, Any, ClassVar

import msgspec

from posterity.config.base import DAY_US, SECOND_US, Settings, check_timezone, duration_us, listed
from posterity.config.metrics import Metric
from posterity.config.sources import Impressions, Outcome, Source
from posterity.errors import ConfigError

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,47}")
_TOPIC = re.compile(r"[A-Za-z0-9._-]{1,249}")
_TAKEN_SCHEMAS = re.compile(r"posterity|public|information_schema|pg_.*", re.IGNORECASE)
_BUCKET = re.compile(r"([1-9]\d{0,3})(mo|s|m|h|d|w|y)")
_CALENDAR_US = {"mo": 31 * DAY_US, "y": 366 * DAY_US}


class Config(Settings, frozen=True, kw_only=True):
    """A pipeline. Build one with `load_config` or `parse_config`."""

    name: str
    bucket: str = "1d"
    timezone: str = "UTC"
    lateness: str = "1d"
    partitions: Annotated[int, msgspec.Meta(ge=1, le=256)] = 4
    impressions: Impressions
    outcomes: dict[str, Outcome] = {}
    metrics: dict[str, Metric]

    reading_only: ClassVar[frozenset[str]] = frozenset({"name", "lateness", "partitions"})

    def __post_init__(self) -> None:
        self._check_names()
        self._check_times()
        for kind, outcome in self.outcomes.items():
            self._check_outcome(kind, outcome)
        for name, metric in self.metrics.items():
            self._check_metric(name, metric)

    @property
    def sources(self) -> dict[str, Source]:
        """Impressions, then the outcomes by name. An event's `source` is a position in this."""
        return {"impression": self.impressions} | dict(sorted(self.outcomes.items()))

    @property
    def topics(self) -> list[str]:
        return list(dict.fromkeys(source.topic for source in self.sources.values()))

    @property
    def bucket_us(self) -> int:
        """The length of a bucket: for months and years, of the longest."""
        count, unit = _BUCKET.findall(self.bucket)[0]
        return int(count) * _CALENDAR_US[unit] if unit in _CALENDAR_US else duration_us(self.bucket)

    @property
    def skew_us(self) -> int:
        """The furthest that a counted outcome can come before its impression."""
        return max(sum(metric.skew_us for metric in self.chain(name)) for name in self.metrics)

    @property
    def horizon_us(self) -> int | None:
        """How long a worker remembers an id: the longest window, skew and lateness. None is for ever."""
        if self.lateness == "forever":
            return None
        windows = [sum(metric.window_us for metric in self.chain(name)) for name in self.metrics]
        windows += [outcome.window_us for outcome in self.outcomes.values()]
        return max(SECOND_US, max(windows) + self.skew_us + duration_us(self.lateness))

    @property
    def fingerprint(self) -> str:
        """Equal for two configs exactly when their ledgers may be added."""
        return hashlib.sha256(msgspec.json.encode(self.definition(), order="sorted")).hexdigest()

    def metric(self, name: str) -> Metric:
        if name not in self.metrics:
            raise ConfigError(f'There is no metric "{name}"; the metrics are {", ".join(self.metrics)}.')
        return self.metrics[name]

    def chain(self, name: str) -> list[Metric]:
        """A metric, then the one that it is `given`, and so on."""
        metric = self.metrics[name]
        return [metric, *(self.chain(metric.given) if metric.given else [])]

    def definition(self) -> dict[str, Any]:
        return super().definition() | {
            "impressions": self.impressions.definition(),
            "outcomes": {kind: outcome.definition() for kind, outcome in self.outcomes.items()},
            "metrics": {
                name: metric.definition() | {"by": list(metric.keys.items())} for name, metric in self.metrics.items()
            },
        }

    def _check_names(self) -> None:
        for name in (self.name, *self.outcomes, *self.metrics):
            if not _NAME.fullmatch(name):
                raise ValueError(f'the name "{name}" must be up to 48 letters, digits, "_" or "-", a letter first')
        if _TAKEN_SCHEMAS.fullmatch(self.name):
            raise ValueError(f'name cannot be "{self.name}", since that Postgres schema has another use')
        if "impression" in self.outcomes:
            raise ValueError('an outcome cannot be named "impression"')
        if len(self.outcomes) > 100:
            raise ValueError("there can be at most 100 kinds of outcome")
        if not self.metrics:
            raise ValueError("there must be at least one [metrics.NAME] table")
        for topic in self.topics:
            if not _TOPIC.fullmatch(topic):
                raise ValueError(f'the topic "{topic}" must be letters, digits, ".", "_" or "-"')

    def _check_times(self) -> None:
        if not _BUCKET.fullmatch(self.bucket):
            raise ValueError(f'bucket must be such as "1h", "1d", "1w", "1mo" or "1y", not "{self.bucket}"')
        if not self.bucket.endswith(tuple(_CALENDAR_US)):
            duration_us(self.bucket, "bucket")
        if self.lateness != "forever":
            duration_us(self.lateness, 'lateness, unless "forever",')
        check_timezone(self.timezone)

    def _check_outcome(self, kind: str, outcome: Outcome) -> None:
        if self.impressions.id is None:
            raise ValueError(f"outcomes.{kind} needs impressions.id, to find its impression")
        if len(listed(outcome.impression)) != len(listed(self.impressions.id)):
            raise ValueError(f"outcomes.{kind}.impression must list as many fields as impressions.id")
        if outcome.time is not None and self.impressions.time is None:
            raise ValueError(f"outcomes.{kind}.time needs impressions.time, to measure the delay from")
        if outcome.cancels in (None, "impression"):
            return
        target = self.outcomes.get(outcome.cancels or "")
        if target is None or target.cancels is not None:
            raise ValueError(f'outcomes.{kind}.cancels must be "impression" or an outcome that cancels nothing')
        if outcome.id is not None and len(listed(outcome.id)) != len(listed(target.id)):
            raise ValueError(f"outcomes.{kind}.id needs a matching id under outcomes.{outcome.cancels}")

    def _check_metric(self, name: str, metric: Metric) -> None:
        if metric.outcome is not None and metric.outcome not in self.outcomes:
            raise ValueError(f'metrics.{name}.outcome is "{metric.outcome}", which has no [outcomes.NAME] table')
        visited = [name]
        while metric.given is not None:
            parent = self.metrics.get(metric.given)
            if parent is None or parent.family != "bernoulli" or metric.given in visited:
                raise ValueError(f"metrics.{visited[-1]}.given must name another bernoulli metric, without a loop")
            visited.append(metric.given)
            metric = parent
