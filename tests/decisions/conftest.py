import polars as pl
import pytest

from posterity.config import parse_config
from posterity.replay.fold import replay_frames


@pytest.fixture
def ledger_of():
    """Replays columns of totals under one metric, `m`, which is binomial by `ad` unless told otherwise."""

    def ledger_of(columns, *, others=None, **settings):
        binomial = {"family": "binomial", "value": "clicks", "trials": "views"}
        metric = {"by": ["ad"]} | ({} if "family" in settings else binomial) | settings
        impressions = {"topic": "events"} | ({"time": "time"} if "time" in columns else {})
        config = parse_config({"name": "ads", "impressions": impressions, "metrics": {"m": metric} | (others or {})})
        return replay_frames(config, {"events": pl.DataFrame(columns)})

    return ledger_of


@pytest.fixture
def arms(ledger_of):
    """A ledger of ads a, b, c... from their (clicks, views)."""

    def arms(*counts, **settings):
        clicks, views = zip(*counts, strict=True)
        return ledger_of({"ad": list("abcdefgh"[: len(counts)]), "clicks": clicks, "views": views}, **settings)

    return arms
