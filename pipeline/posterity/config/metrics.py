"""The `[metrics.NAME]` tables."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec

from posterity.config.base import Scalar, Settings, Where, duration_us

PriorSetting = Literal["empirical", "pooled"] | dict[str, Any] | list[dict[str, Any]]


class Metric(Settings, frozen=True, kw_only=True):
    """How events become observations, how those are keyed, and how they are read."""

    family: str
    by: list[str] | dict[str, str] = []
    where: Where = {}

    outcome: str | None = None
    given: str | None = None
    window: str | None = None
    skew: str = "1m"
    per: Literal["outcome", "impression"] | None = None

    value: str | list[str] | None = None
    trials: str | int | None = None
    exposure: str | float | None = None
    categories: list[Scalar] | None = None
    decimals: Annotated[int, msgspec.Meta(ge=0, le=18)] = 9
    missing: Literal["zero", "skip"] | None = None
    options: dict[str, Any] = {}

    sigma: float | None = None
    mean: list[float] | None = None
    prior: PriorSetting | None = None
    prior_by: list[str] = []
    half_life: str | None = None
    drift: float | None = None
    delay: str | None = None
    better: Literal["higher", "lower"] = "higher"

    reading_only: ClassVar[frozenset[str]] = frozenset(
        {"sigma", "mean", "prior", "prior_by", "half_life", "drift", "delay", "better"}
    )
    durations: ClassVar[frozenset[str]] = frozenset({"window", "skew", "half_life", "delay"})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.outcome is not None and self.window is None:
            raise ValueError('outcome needs a window, such as window = "1h"')
        for setting in ("window", "given", "per", "delay"):
            if self.outcome is None and getattr(self, setting) is not None:
                raise ValueError(f"{setting} needs an outcome")
        if len(self.keys) != len(self.by):
            raise ValueError("by names a field twice")
        if strays := [name for name in self.prior_by if name not in self.keys]:
            raise ValueError(f'prior_by names "{strays[0]}", which is not in by')
        if self.prior_by and self.prior not in (None, "empirical"):
            raise ValueError('prior_by fits a prior to each group, so prior must be "empirical"')
        self._check_forgetting()

    def _check_forgetting(self) -> None:
        for setting in ("half_life", "delay"):
            if (text := getattr(self, setting)) is not None and duration_us(text) == 0:
                raise ValueError(f"{setting} must be longer than zero")
        if self.drift is None:
            return
        if not 0 <= self.drift < 1e100:
            raise ValueError(f"drift is the variance that the level gains in a bucket, so it cannot be {self.drift:g}")
        if self.sigma is None:
            raise ValueError("drift needs sigma, the standard deviation of one observation")
        if self.half_life is not None:
            raise ValueError("drift and half_life are two ways to forget, so set only one")

    @property
    def keys(self) -> dict[str, str]:
        """The name of each key column, and the impression's field that fills it."""
        return self.by if isinstance(self.by, dict) else {field: field for field in self.by}

    @property
    def window_us(self) -> int:
        return duration_us(self.window) if self.window else 0

    @property
    def skew_us(self) -> int:
        return duration_us(self.skew) if self.outcome else 0

    @property
    def fits_prior(self) -> bool:
        """Whether its prior is fitted across all its keys."""
        return self.prior == "empirical" or bool(self.prior_by)

    @property
    def forgets(self) -> bool:
        """Whether a posterior depends on which buckets its observations fell in."""
        return self.half_life is not None or self.drift is not None

    @property
    def awaits_outcome(self) -> bool:
        """Whether each trial is one observation that an outcome may still change, so that it can be pending."""
        return self.outcome is not None and (self.value is None or self.per == "impression")
