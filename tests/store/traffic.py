"""Configs, events and ledgers for the store's tests."""

import numpy as np
import polars as pl
import psycopg
from polars.testing import assert_frame_equal

from posterity.config import parse_config
from posterity.config.base import DAY_US
from posterity.events.decode import Decoder
from posterity.inference.reports import report
from posterity.ledger.layout import Layout
from posterity.ledger.ledger import Ledger
from posterity.ledger.tally import tally
from posterity.store.cursor import KEPT_SCHEMA, Cursor
from posterity.store.statements import quoted

START_US = 1_704_067_200_000_000
"""2024-01-01."""
NOTHING_KEPT = KEPT_SCHEMA.to_frame()
AWKWARD = [
    "O'Hara",
    '"',
    "50% %s $1",
    ":a",
    "<b>",
    "=1+1",
    "a,b",
    "a\r\nb\r",
    "\\.",
    "\\N",
    "NULL",
    " ",
    "{}",
    "-",
    None,
]
AWKWARD += ["\0", "\uffff0", "\ufeffé😀", "x" * 1000]
CTR = {"family": "bernoulli", "by": ["ad", "placement"], "outcome": "click", "window": "30h"}
SPEND = {"family": "normal", "by": ["ad"], "value": "x"}
FAMILIES = {
    "ctr": CTR,
    "overall": {"family": "bernoulli", "by": [], "value": "yes", "prior": {"alpha": 2, "beta": 3}},
    "sold": {"family": "binomial", "by": ["ad"], "value": "count", "trials": 9},
    "colour": {"family": "categorical", "by": ["ad"], "value": "colour", "categories": ["red", "it's", "50%"]},
    "visits": {"family": "poisson", "by": ["ad"], "value": "count"},
    "faults": {"family": "poisson", "by": ["ad"], "value": "count", "exposure": "x"},
    "wait": {"family": "exponential", "by": ["ad"], "value": "x"},
    "spend": SPEND,
    "gauge": SPEND | {"sigma": 2.0, "prior": {"mu": 1, "precision": 0.5}},
    "size": SPEND | {"family": "lognormal", "prior": {"mu": 1, "kappa": 2, "shape": 3, "scale": 4}},
    "pair": {"family": "multivariate_normal", "by": ["ad"], "value": ["x", "y"]},
    "spread": {"family": "multivariate_normal", "by": ["ad"], "value": ["x", "y"], "mean": [1.0, 2.0]},
}


def config_of(metrics=None, **settings):
    return parse_config(
        {
            "name": "ads",
            "impressions": {"topic": "impressions", "id": "id", "time": "time"},
            "outcomes": {"click": {"topic": "clicks", "impression": "id", "time": "time"}},
            "metrics": metrics or {"ctr": CTR, "spend": SPEND},
        }
        | settings
    )


def ledger_of(config, seed=0, days=(0, 5), count=600, ads=None, start_us=START_US):
    """The ledger of random impressions in a range of days, a third of them clicked."""
    rng, ads = np.random.default_rng(seed), ads or [f"ad{number}" for number in range(12)]
    times_us = start_us + rng.integers(int(days[0] * DAY_US), int(days[1] * DAY_US), count)
    picks = rng.zipf(1.2, count) % len(ads)
    impressions = pl.DataFrame(
        {
            "id": [f"{seed}-{number}" for number in range(count)],
            "time": pl.Series(times_us).cast(pl.Datetime("us", "UTC")),
            "ad": pl.Series(ads, dtype=pl.String)[picks],
            "placement": pl.Series(["top", "side", None])[rng.integers(0, 3, count)],
            "yes": rng.random(count) < 0.3,
            "count": rng.binomial(9, 0.1 + 0.1 * (picks % 5)),
            "colour": rng.choice(["red", "it's", "50%"], count),
            "x": rng.gamma(2, 3, count).round(4) + 0.01,
            "y": rng.normal(0, 3, count).round(4),
        }
    )
    delays = pl.Series(rng.exponential(DAY_US / 8, count).astype(np.int64)).cast(pl.Duration("us"))
    clicks = impressions.select("id", pl.col("time") + delays, "x", "y").filter(
        rng.random(count) < 0.1 + 0.1 * (picks % 5)
    )
    layout = Layout(config)
    frames = {"impressions": impressions, "clicks": clicks}
    events = [Decoder(layout, topic).frame(frame).events.drop("row") for topic, frame in frames.items()]
    return tally(layout, pl.concat(events))


def awkward_ledger(config):
    """Its ads are all of `AWKWARD`, including those that a decoder would have tidied."""
    plain = [f"ad{number}" for number in range(len(AWKWARD))]
    ledger = ledger_of(config, ads=plain, count=2000)
    renaming = pl.col(pl.String).replace(plain, AWKWARD)
    return Ledger.of(
        config, {name: cells.with_columns(renaming) for name, cells in ledger.tables.items()}, ledger.tallies
    )


def stream(database, change, partition=0, kept=NOTHING_KEPT, **cursor):
    """One snapshot that adds a ledger to a partition."""
    with database.snapshot() as snapshot:
        before = snapshot.cursors[partition]
        tallies = dict((Ledger.of(change.config, tallies=before.tallies) + change).tallies)
        share = snapshot.share(partition)
        moved = Cursor(offset=before.offset + 1, tallies=tallies, **cursor)
        snapshot.advance(partition, moved, change, lambda: share + change, kept)


def query(url, sql, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else None


def frame_of(url, sql, schema):
    return pl.DataFrame(query(url, sql), schema, orient="row")


def assert_sql_is_report(url, ledger):
    """Bit for bit, for every metric."""
    for metric in ledger.config.metrics:
        expected = report(ledger, metric).frame
        found = frame_of(url, f"SELECT * FROM {quoted(ledger.config.name, metric)}", expected.schema)
        assert_frame_equal(found, expected, check_row_order=False, check_exact=True)


def huge_ledger():
    """Its sums need nearly all of their 128 bits."""
    config = config_of({"spend": SPEND})
    row = {"ad": "a", "bucket": -DAY_US, "n": 10**13, "total": -(10**25)}
    row |= {"squares_high": 10**20, "squares_middle": 0, "squares_low": 10**37 + 1}
    cells = pl.DataFrame({name: [value] for name, value in row.items()}, Ledger.of(config).shapes["spend"].schema)
    return Ledger.of(config, {"spend": cells})
