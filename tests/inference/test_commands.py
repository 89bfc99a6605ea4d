import csv
import io
import json

import pytest

import posterity as api
from posterity.cli.main import main
from tests.inference.logs import counted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KEYS = ["=HYPERLINK(1)", "\x1b[2Jgone", 'a,"b"', "-5", "17"]
CONFIG = """
name = "test"
impressions = {{ topic = "impressions", time = "time" }}
metrics.m = {{ family = "binomial", by = ["ad"], value = "{value}", trials = "t", prior = {{ alpha = 5, beta = 5 }} }}
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [(key, day, 2 + 20 * place, 10**6) for place, key in enumerate(KEYS) for day in range(3)]
    api.save(counted(rows, prior={"alpha": 1, "beta": 1}), "ads.parquet")

    def run(*words, status=0):
        assert main([*words, "--ledger", "ads.parquet"]) == status
        return capsys.readouterr()

    return run


def rows(printed):
    return list(csv.DictReader(io.StringIO(printed.out)))


def test_a_table_shows_small_rates_and_no_escapes(run):
    out, err = run("report", "m")
    assert "2.333e-6" in out and "\\x1b[2Jgone" in out and "\x1b" not in out
    assert "Prior: alpha=1, beta=1 (given)" in err


def test_csv_is_unrounded_and_keeps_formulas_as_text(run):
    printed = rows(run("report", "m", "--format", "csv"))
    assert {row["ad"] for row in printed} == {"'=HYPERLINK(1)", *KEYS[1:]}
    assert [float(row["low"]) for row in printed] == api.report(api.load("ads.parquet"), "m")["low"].to_list()


def test_json_keeps_keys_as_they_are(run):
    assert [row["ad"] for row in json.loads(run("report", "m", "--format", "json").out)] == sorted(KEYS)


def test_options(run):
    (row,) = rows(run("report", "m", "--where", "ad=17.0", "--since", "2025-01-02", "--above", "0", "--format", "csv"))
    assert (row["ad"], row["n"], row["above"]) == ("17", "2000000", "1.0")
    assert len(rows(run("report", "m", "--by", "", "--history", "--format", "csv"))) == 3
    assert [row["ad"] for row in rows(run("report", "m", "--sort", "mean", "--limit", "1", "--format", "csv"))] == [
        "17"
    ]
    assert "FIELD=VALUE" in run("report", "m", "--where", "ad", status=2).err
    assert "the metrics are m" in run("report", "nope", status=2).err


def test_a_config_brings_its_prior_only_if_it_counts_alike(run, tmp_path):
    (tmp_path / "posterity.toml").write_text(CONFIG.format(value="s"))
    assert "alpha=5" in run("report", "m").err
    for name in ("posterity.toml", "other.toml"):
        (tmp_path / name).write_text(CONFIG.format(value="clicks"))
    assert "read under its own" in run("report", "m").err
    assert "replay the events again" in run("report", "m", "-c", "other.toml", status=2).err


def test_the_other_commands(run):
    fit = json.loads(run("fit", "m", "--format", "json").out)
    assert fit["converged"] and fit["alpha"] / fit["beta"] == pytest.approx(42e-6, rel=0.1) and fit["log_evidence"] < 0
    assert "falls back" in run("fit", "m", "--by", "").err
    assert float(rows(run("evidence", "m", "--format", "csv"))[0]["log_bayes_factor"]) > 50
    assert len(rows(run("evidence", "m", "--null", "1e-5", "--format", "csv"))) == 5
    assert float(rows(run("combine", "m", "--where", "ad=17", "--format", "csv"))[0]["mean"]) == pytest.approx(
        82e-6, rel=0.01
    )
    assert [row["half_life"] for row in rows(run("backtest", "m", "--half-life", "none,1d", "--format", "csv"))][
        ::3
    ] == ["none", "1d"]


def test_postgres_reads_as_the_file_does(posterity, database_url, tmp_path):
    (tmp_path / "posterity.toml").write_text(CONFIG.format(value="s"))
    (tmp_path / "log.csv").write_text("ad,time,s,t\na,2020-01-01,3,10\nb,2020-01-02,1,20\n")
    posterity("replay", "log.csv", "--save")
    ledger = api.read_database(tmp_path / "posterity.toml", database_url)
    assert ledger == api.fold(tmp_path / "posterity.toml", tmp_path / "log.csv")
    assert json.loads(posterity("report", "m", "--format", "json").stdout) == api.report(ledger, "m").to_dicts()


def test_compare_adds_the_columns_that_report_does(run):
    options = "m", "--above", "3e-5", "--predict", "1e6", "--format", "csv"
    reported = {row["ad"]: row for row in rows(run("report", *options))}
    compared = rows(run("compare", *options, "--limit", "3"))
    assert len(compared) == 3
    for row in compared:
        for column in ("above", "predicted_mean", "predicted_sd", "predicted_low", "predicted_high"):
            assert row[column] == reported[row["ad"]][column]


def test_a_filter_that_matches_nothing_is_noted(run):
    assert "No observations match since" in run("report", "m", "--since", "2999").err
    assert "No observations match where" in run("report", "m", "--where", "ad=typo", "--history").err
    assert "No observations" not in run("report", "m", "--where", "ad=17").err
