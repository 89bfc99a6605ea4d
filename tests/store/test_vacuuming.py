import pytest

from posterity.store import keys
from posterity.store.cursor import Cursor
from tests.store.traffic import CTR, NOTHING_KEPT, config_of, ledger_of, query, stream
from tests.support.waiting import eventually


@pytest.fixture
def churned(prepared):
    """A database in which every key has been replaced twice."""
    database = prepared(config_of({"ctr": CTR}))
    for seed in range(3):
        stream(database, ledger_of(database.config, seed))
    return database


def count(database_url, column):
    return query(database_url, f"SELECT {column} FROM pg_stat_user_tables WHERE relname = 'ctr$keys'")[0][0]


def test_keys_are_vacuumed_only_when_many_rows_are_dead(churned, database_url, monkeypatch):
    eventually(lambda: churned.state() and count(database_url, "n_tup_del > n_live_tup"))
    churned.vacuum()
    assert count(database_url, "vacuum_count") == 0
    monkeypatch.setattr(keys, "FEW_DEAD_ROWS", -1000)  # whether or not autovacuum has just come by
    assert eventually(lambda: churned.vacuum() or count(database_url, "vacuum_count"))


def test_a_snapshot_after_a_vacuum_is_still_all_or_nothing(churned):
    def fail_midway():
        with churned.snapshot() as snapshot:
            snapshot.advance(0, Cursor(offset=99), before.ledger, lambda: before.ledger, NOTHING_KEPT)
            raise KeyboardInterrupt

    before = churned.read()
    churned.vacuum()
    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert churned.cursors() == before.cursors
