import hashlib
import subprocess
import sys
from decimal import Decimal
from importlib.resources import files

import posterity_migrations
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from posterity.ledger.ledger import Ledger
from posterity.store.database import Database
from posterity.store.errors import NoPipelineError, StoreError
from posterity.store.migrating import REVISION
from posterity.store.schema import metadata
from tests.store.traffic import (
    AWKWARD,
    CTR,
    FAMILIES,
    SPEND,
    assert_sql_is_report,
    awkward_ledger,
    config_of,
    huge_ledger,
    ledger_of,
    query,
    stream,
)


def test_migrations_give_the_declared_schema(prepared, database_url):
    prepared(config_of())
    engine = sa.create_engine(
        sa.make_url(database_url).set(drivername="postgresql+psycopg"),
        poolclass=sa.NullPool,
        connect_args={"options": "-csearch_path=public"},
    )
    options = {
        "include_schemas": True,
        "version_table_schema": "posterity",
        "include_name": lambda name, kind, _: kind != "schema" or name == "posterity",
    }
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
    assert ScriptDirectory(posterity_migrations.__path__[0]).get_heads() == [REVISION]


def test_the_shared_functions_change_only_with_a_revision():
    """A database at the head is never migrated again, so add a revision that installs them, and pin that here."""
    store = files("posterity.store")
    scripts = sorted((store / "functions").iterdir(), key=lambda file: file.name)
    text = "".join(file.read_text(encoding="utf-8") for file in (*scripts, store / "sql" / "roll_up_support.sql"))
    assert (REVISION, hashlib.sha256(text.encode()).hexdigest()[:16]) == ("0001", "54a804e7cc7a18f6")


def test_a_prepared_database_needs_neither_alembic_nor_scipy(prepared, database_url):
    prepared(config_of())
    program = (
        "import sys, msgspec; from posterity.config import parse_config; from posterity.store.database import Database;"
        "database = Database(sys.argv[1], parse_config(msgspec.json.decode(sys.argv[2])));"
        "database.prepare(); database.read(); print({'alembic', 'scipy'} & set(sys.modules))"
    )
    ((config,),) = query(database_url, "SELECT config FROM posterity.pipelines")
    assert subprocess.check_output([sys.executable, "-c", program, database_url, config], text=True) == "set()\n"


@pytest.mark.parametrize(("revision", "advice"), [("0000", "run posterity migrate"), ("9999", "upgrade it")])
def test_another_revision_is_refused(prepared, database_url, revision, advice):
    database = prepared(config_of())
    query(database_url, "UPDATE posterity.alembic_version SET version_num = %s", revision)
    for action in (database.prepare, database.read):
        with pytest.raises(StoreError, match=advice):
            action()


def test_other_definitions_or_partitions_are_refused(prepared, database_url):
    prepared(config_of())
    with pytest.raises(StoreError, match=r"partitions = 4.*new name"):
        prepared(config_of(partitions=8))
    with Database(database_url, config_of({"ctr": CTR})) as other:
        for action in (other.prepare, other.read, other.refresh):
            with pytest.raises(StoreError, match=r"other definitions.*new name"):
                action()


@pytest.mark.parametrize("schema", ["ads", "posterity"])
def test_a_users_schema_is_left_alone(prepared, database_url, schema):
    query(database_url, f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.ctr AS SELECT 1")
    with pytest.raises(StoreError, match=f'schema "{schema}"'):
        prepared(config_of())
    with Database(database_url, config_of()) as database:
        assert not database.retire()
    assert query(database_url, f"TABLE {schema}.ctr") == [(1,)]


def test_a_new_prior_needs_no_replay_and_an_old_worker_keeps_to_it(prepared, database_url):
    old = prepared(config_of())
    ledger = ledger_of(old.config)
    stream(old, ledger)
    query(database_url, "CREATE VIEW public.mine AS SELECT ad, mean FROM ads.ctr")
    new = prepared(config_of({"ctr": CTR | {"prior": {"alpha": 3, "beta": 7}}, "spend": SPEND | {"sigma": 2.0}}))
    assert_sql_is_report(database_url, Ledger.of(new.config, ledger.tables))

    old.prepare(reconfigure=False)
    stream(old, ledger)
    assert_sql_is_report(database_url, Ledger.of(new.config, (ledger + ledger).tables))
    assert query(database_url, "SELECT count(*) FROM mine") == query(database_url, "SELECT count(*) FROM ads.ctr")


def test_retiring_removes_the_pipeline_and_nothing_else(prepared, database_url):
    database, other = prepared(config_of()), prepared(config_of(name="other"))
    stream(database, ledger_of(database.config))
    query(database_url, "CREATE VIEW public.mine AS TABLE ads.ctr; CREATE TABLE other.notes ()")
    with pytest.raises(StoreError, match="view mine depends on"):
        database.retire()
    query(database_url, "DROP VIEW mine")
    assert database.retire() and other.retire()

    schemas = "SELECT nspname FROM pg_namespace WHERE nspname IN ('ads', 'other')"
    assert query(database_url, schemas) == [("other",)]
    assert query(database_url, "SELECT relname FROM pg_class WHERE relnamespace = 'other'::regnamespace") == [
        ("notes",)
    ]
    assert query(database_url, "SELECT count(*) FROM posterity.shares") == [(0,)]
    for action in (database.read, database.refresh):
        with pytest.raises(NoPipelineError):
            action()


def test_names_and_keys_stay_text(prepared, database_url):
    names = ["a\"b'c\\", "50% %s :x $1 {y}", "<i>$$ $body$", "id", "key_1", "xmin", "by"]
    by = dict(zip(names, ["ad", "placement", "colour", "count", "yes", "x", "y"], strict=True))
    metrics = {"pipeline": CTR | {"by": by}, "Pipeline": SPEND, "_pipeline": SPEND, "select-" + "x" * 41: CTR}
    database = prepared(config_of(metrics, name="My-Ads"))
    ledger = awkward_ledger(database.config)
    assert ledger.tables["Pipeline"]["ad"].n_unique() == len(AWKWARD)
    for _ in range(2):
        stream(database, ledger)
    assert database.read().ledger == ledger + ledger
    assert database.check_totals() == []
    shown = {ad for (ad,) in query(database_url, 'SELECT ad FROM "My-Ads"."Pipeline"')}
    assert shown == set(AWKWARD) - {"\0"} | {"\uffff\uffff0"}
    assert len(query(database_url, 'SELECT * FROM "My-Ads".pipeline$posterior(by => %s)', names[:1])) == len(AWKWARD)
    assert database.retire()


def test_a_key_name_too_long_for_a_column_is_refused(prepared):
    with pytest.raises(StoreError, match="63 bytes"):
        prepared(config_of({"spend": SPEND | {"by": ["x" * 64]}}))


def test_sums_of_128_bits_stay_exact(prepared, database_url):
    ledger = huge_ledger()
    database = prepared(ledger.config)
    for _ in range(2):
        stream(database, ledger)
    assert database.read().ledger == ledger + ledger
    assert database.check_totals() == []
    squares = Decimal(f"{2 * (10**44 + 10**37 + 1)}e-18")
    assert query(database_url, "SELECT total, squares FROM ads.spend$history") == [(-2 * 10**16, squares)]


def test_one_wild_count_does_not_stop_the_stream(prepared, database_url):
    database = prepared(config_of({"sold": FAMILIES["sold"] | {"trials": 10**18}}))
    stream(database, ledger_of(database.config, count=20, ads=["a"]))
    for relation in ("ads.sold", "ads.sold$posterior()"):
        assert query(database_url, f"SELECT n FROM {relation}") == [(2 * 10**19,)]


def test_the_widest_metrics_fit(prepared, database_url):
    wide = {"family": "categorical", "by": ["placement"], "value": "count", "categories": list(range(1000))}
    database = prepared(config_of({"wide": wide}))
    ledger = ledger_of(database.config, count=50, days=(0, 1))
    stream(database, ledger)
    assert database.read().ledger == ledger
    assert database.check_totals() == []
    assert query(database_url, "SELECT count(*) FROM ads.wide") == [(3000,)]
