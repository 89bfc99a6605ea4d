import json

import polars as pl
import pytest

from posterity.config import load_config
from posterity.ledger.ledger import Ledger
from posterity.store.cursor import KEPT_SCHEMA
from posterity.store.files import write_ledger
from tests.store.traffic import ledger_of, query, stream

CONFIG = """
name = "ads"
impressions = { topic = "impressions", id = "id", time = "time" }
outcomes.click = { topic = "clicks", impression = "id", time = "time" }
metrics.ctr = { family = "bernoulli", by = ["ad"], outcome = "click", window = "1h" }
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "posterity.toml").write_text(CONFIG)
    return load_config(tmp_path / "posterity.toml")


def test_status_of_postgres_and_of_a_file(posterity, prepared, config, tmp_path):
    ledger = ledger_of(config) + Ledger.of(config, tallies={"conflicting": 5295, "skipped:ctr:too large": 2})
    stream(prepared(config), ledger, window_events=7)
    shown = posterity("status", "--format", "json")
    status = json.loads(shown.stdout)
    assert status["digest"] == ledger.digest
    assert status["records"] == {"accepted": ledger.tallies["accepted"]} | dict.fromkeys(
        ["duplicate", "ignored", "rejected", "late"], 0
    )
    assert status["skipped"] == {"ctr": {"too large": 2}}
    assert (status["snapshot"], status["window_events"], status["lag"]) == (1, 7, None)
    assert "5,295 conflicting duplicates" in shown.stderr

    write_ledger(ledger, tmp_path / "l.parquet")
    (tmp_path / "posterity.toml").unlink()
    assert f"digest     {ledger.digest}\n" in posterity("status", "--ledger", "l.parquet").stdout


def test_status_before_anything_is_stored(posterity, database_url, config):
    shown = posterity("status", check=False)
    assert shown.returncode == 2
    assert shown.stderr.startswith('posterity: The database has no pipeline "ads"')


@pytest.mark.parametrize("source", [(), ("--ledger", "l.parquet")], ids=["postgres", "file"])
def test_records_keep_their_bytes(posterity, prepared, config, tmp_path, source):
    rows = [("rejected", "t", 1, 0, "not JSON", b"\x1b[2J{"), ("rejected", "t", 2, 0, "not JSON", b"\xff\0")]
    kept = pl.DataFrame([*rows, ("late", "t", 3, 0, "closed", None)], KEPT_SCHEMA, orient="row")
    stream(prepared(config), ledger_of(config), kept=kept)
    write_ledger(ledger_of(config), tmp_path / "l.parquet", kept)
    listed = json.loads(posterity("records", "--format", "json", "--kind", "rejected", *source).stdout)
    assert [(row["content"], row["encoding"]) for row in listed] == [("/wA=", "base64"), ("\x1b[2J{", "utf-8")]
    assert r"\x1b[2J{" in posterity("records", *source).stdout
    counts = posterity("records", "--counts", "--reason", "JSON", "--format", "csv", *source)
    assert counts.stdout == "kind,reason,records\nrejected,not JSON,2\n"


def test_migrate_with_and_without_a_config(posterity, database_url, tmp_path):
    assert "now at revision" in posterity("migrate").stdout
    assert query(database_url, "SELECT posterity.beta_cdf(1, 1, 0.25)") == [(pytest.approx(0.25),)]
    (tmp_path / "posterity.toml").write_text(CONFIG)
    assert "already at revision" in posterity("migrate").stdout
    assert query(database_url, "SELECT count(*) FROM ads.ctr") == [(0,)]
