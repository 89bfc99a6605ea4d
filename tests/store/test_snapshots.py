from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from posterity.config.base import DAY_US
from posterity.ledger.ledger import Ledger
from posterity.store import posteriors, shares, upkeep
from posterity.store.cursor import KEPT_SCHEMA, Cursor
from tests.store.traffic import (
    CTR,
    FAMILIES,
    NOTHING_KEPT,
    SPEND,
    START_US,
    assert_sql_is_report,
    config_of,
    ledger_of,
    query,
    stream,
)

READINGS = {
    "pooled": CTR,
    "fitted": CTR | {"prior": "empirical"},
    "grouped": CTR | {"prior": "empirical", "prior_by": ["placement"]},
    "fading": CTR | {"half_life": "2d"},
    "mixed": CTR | {"prior": [{"weight": 1, "alpha": 1, "beta": 9}, {"weight": 2, "alpha": 5, "beta": 5}]},
    "drifting": SPEND | {"sigma": 2.0, "drift": 0.1},
}


@pytest.mark.parametrize("metrics", [FAMILIES, READINGS], ids=["families", "readings"])
def test_snapshots_add_up_to_the_ledger_and_its_report(prepared, database_url, metrics):
    config = config_of(metrics)
    database = prepared(config)
    parts = [ledger_of(config, seed, days) for seed, days in enumerate([(0, 2), (1, 4), (0, 6), (5.5, 6)])]
    for number, part in enumerate(parts):
        stream(database, part, number % 3)
    database.refresh()

    whole, stored = Ledger.of(config).plus(parts), database.read()
    assert stored.ledger == whole
    assert stored.ledger.tallies == whole.tallies
    assert stored.snapshot == 4
    assert database.check_totals() == []
    assert_sql_is_report(database_url, whole)


def test_touched_keys_are_right_at_once_and_the_sweep_renews_the_rest(prepared, database_url, monkeypatch):
    monkeypatch.setattr(posteriors, "ROWS_A_SWEEP", 7)
    monkeypatch.setattr(upkeep, "_LEAST_REST_US", 0)
    monkeypatch.setattr(upkeep, "_REST_RATIO", 0)
    config = config_of({"ctr": CTR, "fitted": READINGS["fitted"]})
    database = prepared(config)
    first, second = ledger_of(config), ledger_of(config, 1, (5, 9), ads=["new"])
    stream(database, first)
    stream(database, second)
    assert query(database_url, "SELECT sum(n) FROM ads.ctr WHERE ad = 'new'") == [(600,)]
    assert query(database_url, "SELECT sum(pending) > 0 FROM ads.ctr WHERE ad <> 'new'") == [(True,)]

    assert sum(database.sweep() for _ in range(30)) in range(10, 30)
    assert query(database_url, "SELECT bool_and(up_to_date) FROM ads.pipeline$priors") == [(True,)]
    assert_sql_is_report(database_url, first + second)


def test_large_changes_go_in_slices(prepared, database_url, monkeypatch):
    monkeypatch.setattr(posteriors, "ROWS_AT_ONCE", 8)
    config = config_of({"ctr": CTR, "colour": FAMILIES["colour"]})
    database, ledger = prepared(config), ledger_of(config)
    stream(database, ledger)
    assert_sql_is_report(database_url, ledger)
    database.rebuild()
    assert_sql_is_report(database_url, ledger)


def test_taking_everything_back_leaves_no_row(prepared, database_url):
    database = prepared(config_of())
    ledger = ledger_of(database.config)
    stream(database, ledger)
    stream(database, -ledger)
    assert database.read().ledger.rows == 0
    assert query(database_url, "SELECT (SELECT count(*) FROM ads.ctr), count(*) FROM ads.spend$history") == [(0, 0)]


def test_a_share_survives_compaction_and_leaves_out_retired_buckets(prepared, database_url, monkeypatch):
    monkeypatch.setattr(shares, "MOST_ENTRIES", 3)
    database = prepared(config_of())
    parts = [ledger_of(database.config, seed, count=50) for seed in range(5)]
    for part in parts:
        stream(database, part, 2)
    stream(database, parts[0], 1, retired_us=START_US + DAY_US)
    with database.snapshot() as snapshot:
        assert snapshot.share(2) == parts[0].plus(parts[1:])
        assert snapshot.share(1) == parts[0].between(START_US + DAY_US)
        assert snapshot.share(0).rows == 0
    assert query(database_url, "SELECT count(*) FROM posterity.shares WHERE partition = 2") == [(2,)]


def test_a_failed_snapshot_and_an_idle_one_write_nothing(prepared):
    database = prepared(config_of())
    ledger, before = ledger_of(database.config), database.state()
    with pytest.raises(ZeroDivisionError), database.snapshot() as snapshot:
        snapshot.advance(0, Cursor(offset=1), ledger, lambda: ledger, NOTHING_KEPT)
        raise ZeroDivisionError
    with database.snapshot() as snapshot:
        assert snapshot.cursors == dict.fromkeys(range(4), Cursor())
        assert snapshot.share(0).rows == 0
    assert database.state() == before


def test_concurrent_snapshots_leave_the_right_sums(prepared, database_url):
    config = config_of()
    parts = [ledger_of(config, seed, count=100) for seed in range(12)]

    def work(partition):
        database = prepared(config)
        for part in parts[partition::4]:
            stream(database, part, partition)
        return database

    with ThreadPoolExecutor(4) as pool:
        database, *_ = pool.map(work, range(4))
    assert database.check_totals() == []
    database.refresh()
    assert_sql_is_report(database_url, Ledger.of(config).plus(parts))


def test_wrong_totals_are_found_and_rebuilt(prepared, database_url):
    database = prepared(config_of())
    ledger = ledger_of(database.config)
    stream(database, ledger)
    query(database_url, "DELETE FROM ads.spend$keys WHERE key_1 = 'ad1'")
    query(database_url, "UPDATE ads.spend$keys SET totals = '9' || totals WHERE key_1 = 'ad2'")
    (sentence,) = database.check_totals()
    assert "In spend, the totals of 2 keys" in sentence
    database.rebuild()
    assert database.check_totals() == []
    assert_sql_is_report(database_url, ledger)


def test_reading_a_range_or_one_metric(prepared):
    database = prepared(config_of())
    ledger = ledger_of(database.config)
    stream(database, ledger)
    bounds = START_US + 1, START_US + 3 * DAY_US
    assert database.read(*bounds).ledger == ledger.between(*bounds)
    tables = database.read(metrics=["spend"]).ledger.tables
    assert (tables["ctr"].height, tables["spend"].height) == (0, ledger.tables["spend"].height)


def test_kept_records_are_stored_once_with_their_bytes(prepared):
    database = prepared(config_of())
    rows = [("rejected", "t/1/0", 7, 0, 'not "JSON"\0', b"\0\xff{"), ("late", "t/1/0", 8, None, "closed", None)]
    for _ in range(2):
        stream(database, Ledger.of(database.config), kept=pl.DataFrame(rows, KEPT_SCHEMA, orient="row"))
    assert database.kept().drop("kept_at").rows() == rows[::-1]
    assert database.kept(kind="late").height == database.kept(reason="JSON").height == 1
    assert database.kept_counts()["records"].to_list() == [1, 1]
    another = pl.DataFrame([(*rows[0][:-1], b"other bytes")], KEPT_SCHEMA, orient="row")
    stream(database, Ledger.of(database.config), kept=another)
    assert database.kept(kind="rejected").height == 2
