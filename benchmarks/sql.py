"""Postgres: what snapshots cost, and how quickly a million keys are read."""

import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl
import psycopg

from benchmarks.harness.measure import median_seconds
from devkit.postgres import Postgres
from posterity.config import Config, parse_config
from posterity.config.base import DAY_US, SECOND_US
from posterity.events.decode import Decoder
from posterity.ledger.layout import Layout
from posterity.ledger.ledger import Ledger
from posterity.ledger.tally import tally
from posterity.store.cursor import KEPT_SCHEMA, Cursor
from posterity.store.database import Database

NOON_US = 1_704_110_400 * SECOND_US


def run(scale: float) -> Iterator[dict]:
    with Postgres() as postgres:
        yield from snapshots(postgres.url, round(100_000 * scale))
        yield from reads(postgres.url, round(1_000_000 * scale))


def snapshots(url: str, keys: int) -> Iterator[dict]:
    config, rng, seconds = config_of("live"), np.random.default_rng(0), itertools.count()
    with Database(url, config) as database:
        database.prepare()
        for case, start_us in (("new", NOON_US - DAY_US), ("known", NOON_US - DAY_US // 24)):
            ledger = ledger_of(config, np.arange(3 * keys) % keys, start_us, DAY_US // 24)
            yield row(f"snapshot of {keys:,} {case} keys", median_seconds(lambda: write(database, ledger), 1))  # noqa: B023
        for touched in (keys * 15 // 100, 30):
            changes = [
                ledger_of(config, rng.choice(keys, touched, replace=False), NOON_US + next(seconds) * SECOND_US)
                for _ in range(9)
            ]
            taken = median_seconds(lambda: write(database, changes.pop(0)), 9)  # noqa: B023
            yield row(f"snapshot of {touched:,} keys among {keys:,}", taken)
        yield row(f"renewing {keys:,} pending keys", median_seconds(database.refresh, 1))
        yield row("sweep with nothing stale", median_seconds(database.sweep, 21))
        assert database.check_totals() == []


def reads(url: str, keys: int) -> Iterator[dict]:
    config = config_of("large")
    ledger = ledger_of(config, np.arange(3 * keys) % keys, NOON_US, DAY_US // 4)
    with Database(url, config) as database, psycopg.connect(url, autocommit=True) as connection:
        database.prepare()
        saving = median_seconds(lambda: database.save(ledger, None, None, KEPT_SCHEMA.to_frame()), 1)
        yield row(f"saving {keys:,} keys", saving)
        yield row(f"reading the ledger of {keys:,} keys", median_seconds(database.read, 3))
        assert database.read().ledger == ledger
        for column in ("low", "mean"):
            top_ten = f"SELECT * FROM large.ctr ORDER BY {column} DESC LIMIT 10"
            taken = median_seconds(lambda: connection.execute(top_ten).fetchall(), 5)  # noqa: B023
            yield row(f"top ten of {keys:,} keys by {column}", taken)
        quantiles = "SELECT sum(posterity.beta_quantile(k, 30 * k, 0.975)) FROM generate_series(1, 2000) AS k"
        yield row("one beta_quantile", median_seconds(lambda: connection.execute(quantiles), 3) / 2000)


def config_of(name: str) -> Config:
    return parse_config(
        {
            "name": name,
            "impressions": {"topic": "impressions", "id": "id", "time": "time"},
            "outcomes": {"click": {"topic": "clicks", "impression": "id", "time": "time"}},
            "metrics": {"ctr": {"family": "bernoulli", "by": ["ad"], "outcome": "click", "window": "1h"}},
        }
    )


def ledger_of(config: Config, ads: np.ndarray, start_us: int, length_us: int = SECOND_US) -> Ledger:
    """An impression for each of `ads`, 3% of them clicked at once."""
    rng, layout = np.random.default_rng(start_us), Layout(config)
    times = pl.Series(start_us + rng.integers(0, length_us, len(ads))).cast(pl.Datetime("us", "UTC"))
    impressions = pl.DataFrame({"id": np.arange(len(ads)), "time": times, "ad": "ad-" + pl.Series(ads).cast(pl.String)})
    frames = {"impressions": impressions, "clicks": impressions.filter(rng.random(len(ads)) < 0.03)}
    return tally(layout, pl.concat(Decoder(layout, topic).frame(f).events.drop("row") for topic, f in frames.items()))


def write(database: Database, change: Ledger) -> None:
    with database.snapshot() as snapshot:
        cursor = Cursor(offset=snapshot.cursors[0].offset + 1)
        snapshot.advance(0, cursor, change, lambda: snapshot.share(0) + change, KEPT_SCHEMA.to_frame())


def row(case: str, seconds: float) -> dict:
    return {"case": case, "subject": "posterity", "value": seconds * 1000, "unit": "ms"}
