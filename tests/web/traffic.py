"""A config with a metric of every family, and seeded events for it."""

import numpy as np
import polars as pl

from posterity.config import parse_config
from posterity.replay.fold import replay_frames

AWKWARD = ['<img src=x onerror="document.title=1">', "=SUM(A1:A9)", 'O\'Brien "&amp;" #1', "__proto__", "עברית"]
ADS = [*(f"ad-{number:02}" for number in range(25)), *AWKWARD, None]
START = np.datetime64("2025-03-01", "us")
DAY = np.timedelta64(86_400_000_000, "us")

METRICS = {
    "ctr": {"family": "bernoulli", "by": ["ad", "placement"], "outcome": "click", "window": "6h"},
    "overall": {"family": "bernoulli", "by": [], "outcome": "click", "window": "6h"},
    "viewed": {"family": "binomial", "by": ["ad"], "value": "views", "trials": 5, "prior": {"alpha": 1, "beta": 1}},
    "device": {"family": "categorical", "by": ["ad"], "value": "device", "categories": ["phone", "tablet", "desk"]},
    "scrolls": {"family": "poisson", "by": ["ad"], "value": "views"},
    "wait": {"family": "exponential", "by": ["ad"], "value": "seconds", "better": "lower"},
    "known": {"family": "normal", "by": ["ad"], "value": "price", "sigma": 2.0},
    "price": {"family": "normal", "by": ["ad"], "value": "price"},
    "seconds": {"family": "lognormal", "by": ["ad"], "value": "seconds"},
    "both": {"family": "multivariate_normal", "by": ["ad"], "value": ["price", "seconds"]},
    "mixed": {
        "family": "binomial",
        "by": ["ad"],
        "value": "views",
        "trials": 5,
        "prior": [{"weight": 1, "alpha": 2, "beta": 8}, {"weight": 1, "alpha": 8, "beta": 2}],
    },
}


def settings(metrics=METRICS):
    return {
        "name": "ads",
        "impressions": {"topic": "impressions", "id": "id", "time": "time"},
        "outcomes": {"click": {"topic": "clicks", "impression": "id", "time": "time"}},
        "metrics": metrics,
    }


CONFIG = parse_config(settings())


def ledger(config=CONFIG, *, seed=0, size=20_000, ads=ADS, days=(0, 5.5)):
    """The first ad is by far the best, and the last day's trials are still pending."""
    rng = np.random.default_rng(seed)
    ad = rng.integers(len(ads), size=size)
    impressions = pl.DataFrame(
        {
            "id": [f"{seed}-{number}" for number in range(size)],
            "time": START + DAY * rng.uniform(*days, size),
            "ad": pl.Series(ads, dtype=pl.String).gather(ad),
            "placement": rng.choice(["top", "side"], size),
            "views": rng.binomial(5, np.where(ad == 0, 0.8, 0.2)),
            "device": rng.choice(["phone", "tablet", "desk"], size, p=[0.6, 0.1, 0.3]),
            "seconds": (0.01 + rng.exponential(np.where(ad == 0, 20, 5))).round(2),
            "price": rng.normal(np.where(ad == 0, 30, 20), 2).round(2),
        }
    )
    clicks = impressions.select("id", pl.col("time") + pl.Series(DAY * rng.exponential(0.04, size)))
    clicks = clicks.filter(rng.random(size) < np.where(ad == 0, 0.5, 0.1), pl.col("time") < START + DAY * days[1])
    return replay_frames(config, {"impressions": impressions, "clicks": clicks})
