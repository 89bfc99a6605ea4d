"""Small ledgers for tests, folded from events as any others are."""

import numpy as np
import polars as pl

import posterity

HOUR, DAY = 3600, 86_400
START = 1_735_689_600
"""2025-01-01, in epoch seconds."""
FLAT = {"alpha": 1, "beta": 1}


def settings(metric, **top):
    config = {"name": "test", "impressions": {"topic": "impressions", "time": "time"}, "metrics": {"m": metric}} | top
    if "outcome" in metric:
        config["impressions"] = config["impressions"] | {"id": "id"}
        config["outcomes"] = {"sale": {"topic": "outcomes", "impression": "id", "time": "time"}}
    return config


def observed(rows, metric, **top):
    """A ledger of a metric `m` without outcomes, from columns in which `time` is seconds since START."""
    frame = pl.DataFrame(rows)
    return posterity.fold(settings(metric, **top), frame.with_columns(time=START + frame.get_column("time", default=0)))


def counted(rows, *, by=("ad",), **metric):
    """A binomial ledger from rows of (*key, day, successes, trials)."""
    frame = pl.DataFrame(rows, [*by, "day", "s", "t"], orient="row").with_columns(time=pl.col("day") * DAY)
    return observed(frame, {"family": "binomial", "by": list(by), "value": "s", "trials": "t"} | metric)


def awaited(ads, times, delays, *, now=None, amounts=None, top=None, **metric):
    """A ledger of impressions whose sales come after `delays` (NaN for never), as known at `now`."""
    impressions = pl.DataFrame({"ad": ads, "time": START + np.floor(times).astype(int)}).with_row_index("id")
    sales = impressions.with_columns(delay=np.asarray(delays, float), amount=1 if amounts is None else amounts)
    sales = sales.drop_nans().with_columns(time=pl.col("time") + pl.col("delay").cast(int))
    sales = sales.filter(pl.col("time") <= START + (np.max(times) if now is None else now))
    metric = {"family": "bernoulli", "by": ["ad"], "outcome": "sale", "window": "7d"} | metric
    return posterity.fold(settings(metric, **top or {}), {"impressions": impressions, "outcomes": sales})


def traffic(rng, spans, size, rates, delay):
    """For `awaited`: `size` impressions of each ad, spread over its (from, to), which sell at its rate."""
    ads = np.repeat(np.arange(len(spans)), size)
    times = rng.uniform(*np.array(spans, float)[ads].T)
    sells = rng.random(len(ads)) < np.broadcast_to(rates, len(spans))[ads]
    return ads, times, np.where(sells, delay(len(ads)), np.nan)


def only(frame):
    (row,) = frame.to_dicts()
    return row
