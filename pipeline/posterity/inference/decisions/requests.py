"""What can be asked, and the answers. Python, the command line and HTTP all go through these checks."""

from typing import Annotated, Literal

import msgspec

from posterity.errors import ConfigError

MAX_CANDIDATES = 100_000
MAX_FACTORS = 8

Value = str | int | float | bool | None
Key = Value | dict[str, Value]
"""A value for each key field; or a bare value, where only one field is open."""

Better = Literal["higher", "lower"]


class ChooseRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Pick among candidates by Thompson sampling."""

    metric: Annotated[str | list[str], msgspec.Meta(description="A list stands for the product of those metrics.")]
    candidates: Annotated[list[Key] | None, msgspec.Meta(description="By default, every known key.")] = None
    context: Annotated[dict[str, Value], msgspec.Meta(description="Key fields that all candidates share.")] = {}
    k: Annotated[int, msgspec.Meta(description="How many to pick, best first.")] = 1
    weights: Annotated[list[float] | None, msgspec.Meta(description="A factor for each candidate: a bid.")] = None
    seed: Annotated[int | None, msgspec.Meta(description="Makes the choice repeatable.")] = None
    unit: Annotated[str | int | None, msgspec.Meta(description="A user or session id: does as seed does.")] = None
    floor: Annotated[float, msgspec.Meta(description="Each candidate's least share of first picks.")] = 0.0
    propensity: Annotated[bool, msgspec.Meta(description="Also give the probability of each pick.")] = False
    better: Annotated[Better | None, msgspec.Meta(description="By default, as the metric's config says.")] = None

    def __post_init__(self) -> None:
        if not isinstance(self.metric, str) and not 1 <= len(self.metric) <= MAX_FACTORS:
            raise ConfigError(f"metric must name from 1 to {MAX_FACTORS} metrics.")
        _check_size("candidates", self.candidates)
        if self.k < 1:
            raise ConfigError(f"k must be at least 1, not {self.k}.")
        if not 0 <= self.floor <= 1:
            raise ConfigError(f"floor must be a share between 0 and 1, not {self.floor}.")
        if self.weights is not None and (self.candidates is None or len(self.weights) != len(self.candidates)):
            raise ConfigError("weights must have one number for each of the listed candidates.")
        _check_better(self.better)


class Choice(msgspec.Struct, omit_defaults=True):
    """The picks, best first."""

    chosen: list[Key]
    indices: Annotated[list[int], msgspec.Meta(description="Their positions among the candidates.")]
    snapshot: Annotated[str, msgspec.Meta(description="The state of the ledger that the choice rests on.")]
    propensities: Annotated[list[float] | None, msgspec.Meta(description="The chance of each pick at its rank.")] = None
    notes: tuple[str, ...] = ()


class CompareRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Rank a metric's keys."""

    keys: Annotated[list[Key] | None, msgspec.Meta(description="By default, every known key.")] = None
    baseline: Annotated[Key, msgspec.Meta(description="The key against which lift is measured.")] = None
    groups: Annotated[list[str], msgspec.Meta(description="Key fields whose values are separate contests.")] = []
    within: Annotated[list[str], msgspec.Meta(description='Key fields, or "bucket", to stratify by.')] = []
    better: Annotated[Better | None, msgspec.Meta(description="By default, as the metric's config says.")] = None
    limit: Annotated[int | None, msgspec.Meta(description="Only this many rows of each group.")] = None

    def __post_init__(self) -> None:
        _check_size("keys", self.keys)
        if self.limit is not None and self.limit < 1:
            raise ConfigError(f"limit must be at least 1, not {self.limit}.")
        fields = [*self.groups, *self.within]
        if len(set(fields)) < len(fields):
            raise ConfigError("groups and within may name a field only once between them.")
        _check_better(self.better)


def _check_size(field: str, keys: list[Key] | None) -> None:
    if keys is not None and not 1 <= len(keys) <= MAX_CANDIDATES:
        raise ConfigError(f"{field} must list from 1 to {MAX_CANDIDATES:,} keys, not {len(keys):,}.")


def _check_better(better: str | None) -> None:
    if better not in (None, "higher", "lower"):
        raise ConfigError(f'better must be "higher" or "lower", not "{better}".')
