import psycopg
import pytest
import sqlalchemy as sa

from devkit.ports import free_port
from devkit.postgres import Postgres
from posterity.errors import ConfigError, PosterityError, UnavailableError
from posterity.store import locking
from posterity.store.cursor import Cursor
from posterity.store.database import Database
from posterity.store.errors import StoreError
from tests.store.traffic import NOTHING_KEPT, config_of, ledger_of, query, stream


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2", "jdbc:postgresql", None])
def test_usual_urls(database_url, scheme):
    pairs = psycopg.conninfo.make_conninfo(database_url, sslmode="prefer")
    with Database(scheme + database_url[database_url.index(":") :] if scheme else pairs, config_of()) as database:
        assert database.changes(None).state.snapshot == 0


@pytest.mark.parametrize(
    ("login", "fault"),
    [
        ("postgresql://me:hunter2", UnavailableError),
        ("postgresql://me:a@hunter2", ConfigError),
        ("postgresql://me:hunter2/a", ConfigError),
        ("postgresql://me:hunter2%zz", ConfigError),
        ("mysql://me:hunter2", ConfigError),
    ],
)
def test_no_message_shows_a_password(login, fault):
    with pytest.raises(fault) as raised, Database(f"{login}@127.0.0.1:{free_port()}/db", config_of()) as database:
        database.prepare()
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("wrong", [{"password": "hunter2"}, {"database": "absent"}])
def test_a_wrong_login_is_not_an_outage(database_url, wrong):
    url = sa.make_url(database_url).set(**wrong).render_as_string(hide_password=False)
    with pytest.raises(StoreError) as raised, Database(url, config_of()) as database:
        database.read()
    assert "hunter2" not in str(raised.value)


def test_a_read_only_server_is_an_outage_for_writers_alone(prepared, database_url):
    prepared(config_of())
    with Database(f"{database_url}?options=-cdefault_transaction_read_only%3Don", config_of()) as database:
        database.prepare()
        with pytest.raises(UnavailableError, match="read-only"):
            database.refresh()


def test_a_crash_loses_the_snapshot_whole_and_a_restore_is_noticed():
    with Postgres() as postgres, Database(postgres.url, config_of()) as database:
        database.prepare()
        ledger = ledger_of(database.config, count=50)
        stream(database, ledger)
        backup = postgres.backup()
        with pytest.raises(UnavailableError), database.snapshot() as snapshot:
            snapshot.advance(0, Cursor(offset=9), ledger, lambda: ledger + ledger, NOTHING_KEPT)
            postgres.kill()
        postgres.start()
        assert (database.read().ledger, database.cursors()[0].offset) == (ledger, 1)

        stream(database, ledger)
        position = database.state().position
        postgres.restore(backup)
        stream(database, -ledger)
        assert database.state().snapshot == position.snapshot
        assert database.changes(position).complete


def test_connecting_to_a_frozen_server_is_an_outage():
    with Postgres() as postgres, Database(postgres.url, config_of()) as database:
        postgres.process.freeze()
        with pytest.raises(UnavailableError, match="timeout"):
            database.state()


def test_a_worker_frozen_between_statements_loses_the_lock(prepared):
    frozen, other = prepared(config_of()), prepared(config_of())
    ledger = ledger_of(other.config, count=50)
    with pytest.raises(PosterityError) as raised, frozen.snapshot() as snapshot:
        snapshot.advance(1, Cursor(offset=1), ledger, lambda: ledger, NOTHING_KEPT)
        snapshot._session.run("SET LOCAL idle_in_transaction_session_timeout = '200ms'")
        stream(other, ledger)
    assert raised.type is UnavailableError
    assert other.read().ledger == ledger


def test_a_worker_frozen_within_a_copy_loses_the_lock(prepared, database_url, monkeypatch):
    monkeypatch.setattr(locking, "FROZEN_SECONDS", 0.1)
    frozen, other = prepared(config_of()), prepared(config_of())
    with pytest.raises(UnavailableError), frozen.snapshot() as snapshot:
        cursor = snapshot._session.connection.connection.cursor()
        with cursor.copy("COPY ads.ctr$keys FROM STDIN"):
            stream(other, ledger_of(other.config, count=50))
    assert query(database_url, "SELECT sum(n) FROM ads.ctr") == [(50,)]
