"""What the API is asked and what it answers. The OpenAPI document is made from these types."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from posterity.errors import ConfigError
from posterity.inference.decisions.requests import Better, Choice, Key
from posterity.inference.options import Options

MOST_ROWS = 1000
MOST_DENSITIES = 8
MOST_BUCKETS = 500
LONGEST_PRIOR_BYTES = 2000

Order = Literal["ascending", "descending"]
Row = dict[str, Any]
Sentences = list[str]
StaleSeconds = Annotated[float, Meta(description="How long ago the snapshot was last known to be the newest.")]
Trouble = Annotated[str | None, Meta(description="Present while newer snapshots cannot be read: the reason.")]
Limit = Annotated[int, Meta(ge=1, le=MOST_ROWS, description="How many rows to give.")]
Offset = Annotated[int, Meta(ge=0, lt=2**31, description="How many rows to skip.")]


class MetricQuestion(Options, frozen=True, kw_only=True):
    """A metric, and the options of `posterity report`."""

    metric: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(msgspec.json.encode(self.prior)) > LONGEST_PRIOR_BYTES:  # Each part of a mixture costs a whole report.
            raise ConfigError(
                f"prior may take at most {LONGEST_PRIOR_BYTES:,} bytes here; put a longer one in the config."
            )

    def options(self, **changes: Any) -> Options:
        return Options(**{name: getattr(self, name) for name in Options.__struct_fields__} | changes)


class ReportQuestion(MetricQuestion, frozen=True, kw_only=True):
    search: Annotated[str, Meta(max_length=200, description="Words that the key must all contain, in any case.")] = ""
    sort: Annotated[str | None, Meta(description="A column. By default, the interval's worse end.")] = None
    order: Annotated[Order | None, Meta(description="By default, best first.")] = None
    offset: Offset = 0
    limit: Limit = 100


class KeyQuestion(MetricQuestion, frozen=True, kw_only=True):
    key: Annotated[dict[str, str | None], Meta(description="A value for each key field.")]


class CompareQuestion(MetricQuestion, frozen=True, kw_only=True):
    keys: Annotated[list[Key] | None, Meta(description="By default, every known key.")] = None
    baseline: Annotated[Key, Meta(description="The key against which lift is measured.")] = None
    groups: Annotated[list[str], Meta(description="Compare separately for each value of these fields.")] = []
    within: Annotated[list[str], Meta(description='Stratify by these fields, or by "bucket".')] = []
    better: Annotated[Better | None, Meta(description="By default, as the metric's config says.")] = None
    densities: Annotated[bool, Meta(description=f"Also give those of the first {MOST_DENSITIES} rows.")] = False
    offset: Offset = 0
    limit: Limit = 100


class Answer(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What every answer says."""

    snapshot: Annotated[str, Meta(description="The state of the ledger that the answer rests on.")]
    stale_seconds: StaleSeconds
    problem: Trouble = None


class Chosen(Choice, kw_only=True):
    """The picks, best first."""

    stale_seconds: StaleSeconds
    problem: Trouble = None


class ReportPage(Answer, kw_only=True):
    """Some rows of a report."""

    rows: Annotated[list[Row], Meta(description="With the columns of posterity report.")]
    total: Annotated[int, Meta(description="How many rows match the search.")]
    labels: Annotated[list[str], Meta(description="The columns that name a row.")]
    sort: str
    order: Order
    keys: Annotated[int, Meta(description="This, n and pending are of the whole report, whatever the search.")]
    n: int
    pending: int
    notes: Sentences
    warnings: Sentences


class Density(msgspec.Struct):
    """At each x. An improper distribution has none."""

    row: Annotated[int, Meta(description="The position in rows of what it describes.")]
    x: list[float]
    prior: list[float | None]
    posterior: list[float | None]


class KeyDetail(Answer, kw_only=True):
    """All about one key. One that was never seen has its prior."""

    rows: Annotated[list[Row], Meta(description="Its row of the report, or one for each category or field.")]
    prior: Annotated[Any, Meta(description="As a config would give it.")]
    posterior: Annotated[Any, Meta(description="The exact parameters, in which pending trials count as they stand.")]
    counted: Annotated[dict[str, Any], Meta(description="The sufficient statistics.")]
    corrected: Annotated[bool, Meta(description="Whether mean to high, and the densities, are corrected for delay.")]
    densities: list[Density]
    history: Annotated[list[Row], Meta(description=f"Rows for each of its newest {MOST_BUCKETS} buckets.")]
    notes: Sentences


class ComparisonPage(Answer, kw_only=True):
    """Keys ranked, best first."""

    rows: Annotated[list[Row], Meta(description="With the columns of posterity compare.")]
    densities: list[Density]
    notes: Sentences


class MetricSummary(msgspec.Struct):
    """A metric's settings and size."""

    name: str
    family: str
    by: list[str]
    component: Annotated[str | None, Meta(description="The column that tells apart the rows of one key.")]
    better: Better
    outcome: str | None
    window: str | None
    given: str | None
    awaits_outcome: Annotated[bool, Meta(description="Whether its trials can be pending.")]
    keys: int
    n: int


class Partition(msgspec.Struct):
    """How far the workers have stored one partition of the block topic."""

    partition: int
    offset: int
    window_events: int
    taken_at: datetime | None


class Pipeline(Answer, kw_only=True):
    """The metrics, and what became of every record."""

    name: str
    source: Literal["postgres", "file"]
    taken_at: Annotated[datetime | None, Meta(description="When the snapshot was written.")]
    bucket: str
    timezone: str
    metrics: list[MetricSummary]
    tallies: dict[str, int]
    partitions: list[Partition]


class Health(msgspec.Struct):
    """Stale means that answers come from an old snapshot, since no newer one can be read."""

    status: Literal["ok", "stale"]
    stale_seconds: StaleSeconds
