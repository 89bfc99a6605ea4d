"""Runs the SQL in docs/sql.md, as a role with only the grants that the page gives."""

import re

import polars as pl
import psycopg
import pytest
import sqlalchemy as sa
from scipy import integrate, stats

from devkit import ROOT
from devkit.postgres import Postgres
from posterity.inference.options import Options
from posterity.inference.reports import report
from posterity.store.cursor import KEPT_SCHEMA
from posterity.store.database import Database
from posterity.store.errors import StoreError
from tests.store.traffic import config_of, ledger_of, query, stream

CONFIG = config_of()
LEDGER = ledger_of(CONFIG, count=1500)
SETTLED = {"until": "2024-01-04", "by": ["ad"]}


def rows(metric="ctr", **options):
    return report(LEDGER, metric, Options(**options)).frame


def betas(**options):
    return {ad: stats.beta(alpha, beta) for ad, alpha, beta in rows(**options)["ad", "alpha", "beta"].rows()}


def exceeds(first, second):
    return integrate.quad(lambda p: second.cdf(first.ppf(p)), 0, 1)[0]


def falls():
    before, after = betas(until="2024-01-03", by=["ad"]), betas(since="2024-01-03", **SETTLED)
    found = [(ad, before[ad].mean(), after[ad].mean(), exceeds(before[ad], after[ad])) for ad in after]
    return sorted(found, key=lambda row: -row[-1])[:5]


def days():
    for day in range(1, 6):
        found = rows(since=f"2024-01-0{day}", until=f"2024-01-0{day + 1}", by=["ad"], where={"ad": "ad1"})
        yield (f"2024-01-0{day}", *found["n", "mean", "low", "high"].row(0))


def expected_answers():
    settled, totals = betas(**SETTLED), LEDGER.tables["ctr"]["n", "successes"].sum().row(0)
    both = rows(by=["ad"]).join(rows("spend"), on="ad")
    return [
        rows().top_k(10, by="low")["ad", "placement", "n", "mean", "low", "high"].rows(),
        [(ad, rate.sf(0.3)) for ad, rate in settled.items() if rate.sf(0.3) < 0.05],
        rows().filter(pl.col("prior_share") > 0.2)["ad", "placement", "n", "prior_share"].rows(),
        rows(since="2024-01-02", until="2024-01-05", by=["placement"])["placement", "n", "mean", "low", "high"].rows(),
        list(days()),
        [(exceeds(settled["ad4"], settled["ad1"]),)],
        falls(),
        both.select("ad", pl.col("mean_right") / pl.col("mean")).rows(),
        [("2024-01-01", *totals)],
        [(True, LEDGER.tallies["accepted"], 0, 0, "not JSON")],
    ]


def comparable(found):
    dated = [tuple(f"{value:%F}" if hasattr(value, "year") else value for value in row) for row in found]
    return [value for row in sorted(dated, key=lambda row: (str(row[0]), str(row[1:2]))) for value in row]


def roughly(value):
    return pytest.approx(value, rel=1e-6) if isinstance(value, float) else value


@pytest.fixture(scope="module")
def server():
    """A Postgres of its own, since making a role takes more than the tests' usual login may do."""
    with Postgres({"fsync": "off", "timezone": "UTC"}) as postgres, Database(postgres.url, CONFIG) as database:
        database.prepare()
        kept = pl.DataFrame([("rejected", "t", 0, 0, "not JSON", b"{")], KEPT_SCHEMA, orient="row")
        stream(database, LEDGER, kept=kept)
        query(postgres.admin_url, "CREATE ROLE analyst LOGIN PASSWORD 'test'")
        analyst = sa.make_url(postgres.url).set(username="analyst", password="test")
        yield postgres.url, analyst.render_as_string(hide_password=False)


def test_a_read_only_role_gets_every_answer(server):
    owner, analyst = server
    grants, more_grants, *recipes = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.DOTALL)
    query(owner, grants)
    for recipe, expected in zip(recipes, expected_answers(), strict=True):
        assert expected, recipe
        assert comparable(query(analyst, recipe)) == [roughly(value) for value in comparable(expected)], recipe
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(analyst, "DELETE FROM ads.ctr")

    query(owner, more_grants)
    with Database(analyst, CONFIG) as database:
        assert database.read().ledger == database.changes(None).ledger == LEDGER
        assert (database.check_totals(), database.kept().height) == ([], 1)
        with pytest.raises(StoreError, match="permission denied"):
            database.refresh()


def test_every_column_of_a_metric_has_a_comment(server):
    bare = """
        SELECT attname FROM pg_attribute
        WHERE attrelid IN ('ads.ctr'::regclass, 'ads.spend$history'::regclass)
          AND col_description(attrelid, attnum) IS NULL
    """
    assert query(server[0], bare) == []
