import json
import tomllib

import pytest

from posterity import save
from posterity.cli.main import main
from posterity.config import load_config
from posterity.events.files.paths import assign_paths
from posterity.replay.fold import replay_files


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def proposed(run, tmp_path, text, *options, name="log.csv"):
    """The settings that init writes for a file, and that file's ledger under them."""
    (tmp_path / name).write_text(text)
    run("init", name, *options)
    return tomllib.loads((tmp_path / "posterity.toml").read_text()), replay_files(load_config(), {"log": [name]})


def test_init_with_no_sample_fits_simulated_traffic(run):
    run("init")
    run("simulate", "-n", 20_000, "--out", ".")
    ledger = replay_files(load_config(), {topic: [f"{topic}.jsonl"] for topic in ("impressions", "outcomes")})
    assert ledger.tables["click_rate"]["n"].sum() == 20_000
    assert ledger.tables["click_rate"]["successes"].sum() > 0
    assert ledger.config.outcomes["refund"].cancels == "purchase"
    assert "exists already" in run("init", status=2).err


def test_init_finds_the_join_in_real_files(run, data):
    run("init", f"t={data / 'homepage'}")
    table = replay_files(load_config(), {"t": [str(data / "homepage")]}).tables["click_rate"].group_by("group").sum()
    assert sorted(table["group", "n", "successes"].rows()) == [("control", 3332, 932), ("experiment", 2996, 928)]
    settings = tomllib.loads(run("init", "-c", "-", *sorted((data / "olist").iterdir())).out)
    assert [outcome["impression"] for outcome in settings["outcomes"].values()] == [settings["impressions"]["id"]]


@pytest.mark.parametrize(
    "text",
    [
        "id,arm,views,clicks\n1,a,10,1\n1,b,30,2\n2,a,15,0\n",
        "ad_id,views,clicks\n1,10,1\n2,30,2\n3,15,0\n",
        "user_id,clicked\n1,0\n1,0\n2,1\n",
    ],
)
def test_init_proposes_no_id_that_would_drop_rows(run, tmp_path, text):
    settings, ledger = proposed(run, tmp_path, text)
    assert "id" not in settings["impressions"]
    assert ledger.tallies["accepted"] == 3


@pytest.mark.parametrize(
    ("day", "time_format"), [("13/02/2024", "%d/%m/%Y"), ("02/13/2024", "%m/%d/%Y"), ("03/02/2024", None)]
)
def test_init_settles_day_and_month_only_on_evidence(run, tmp_path, day, time_format):
    settings, _ = proposed(run, tmp_path, "date,ad,click\n" + "01/02/2024,a,0\n" * 30 + f"{day},b,1\n")
    assert settings["impressions"].get("time_format") == time_format
    assert ("time" in settings["impressions"]) == bool(time_format)


def test_init_reads_slates(run, tmp_path):
    slates = [{"request_id": n, "items": [{"sku": "a"}, {"sku": "b"}], "clicked": ["b"] * (n % 2)} for n in range(6)]
    _, ledger = proposed(run, tmp_path, "\n".join(map(json.dumps, slates)), name="log.jsonl")
    assert sorted(ledger.tables["click_rate"]["items.sku", "n", "successes"].rows()) == [("a", 6, 0), ("b", 6, 3)]


def test_init_keeps_odd_names_as_text(run, tmp_path):
    records = [{'a "b"\n[x]': arm, "c\n#": arm, "ok?\\": number % 2} for number, arm in enumerate("xxyy")]
    settings, ledger = proposed(run, tmp_path, "\n".join(map(json.dumps, records)), name="log.jsonl")
    assert settings["metrics"] == {"ok__rate": {"family": "bernoulli", "by": ['a "b"\n[x]'], "value": "ok?\\"}}
    assert ledger.tallies["accepted"] == 4


def test_init_asks_for_a_missing_header(run, tmp_path):
    (tmp_path / "log.csv").write_text("a,1\nb,0\n")
    assert "--columns" in run("init", "log.csv", status=2).err
    assert proposed(run, tmp_path, "a,1\nb,0\n", "--columns", "ad,click")[1].tallies["accepted"] == 2


@pytest.mark.parametrize("path", ["logs/a.csv", "logs", "logs/*.csv"])
def test_init_passes_on_what_a_replay_would_ask(run, tmp_path, path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "a.csv").write_text('ad,amount\na,"1,234"\nb,2.5\n')
    assert "decimal mark or a thousands separator" in run("init", path).err


LOG = "event_id,time,ad,click\ne1,2024-01-01T01:00+01:00,17.0,TRUE\ne2,2024-01-02,b,0\n"


def test_preview_shows_each_fate(run, tmp_path):
    proposed(run, tmp_path, LOG)
    (tmp_path / "log.csv").write_text(LOG.replace(",0\n", ",7\n") + "e3,soon,b,0\n")
    result = run("preview", "log.csv", "--format", "json")
    first, second, third = json.loads(result.out)
    assert list(first.values()) == ["log", "2", "impression", "e1", "2024-01-01 00:00:00", "17", "yes", None]
    assert second["flag click"] == "skipped (not yes or no)"
    assert third["read as"] == "rejected"
    assert "time_format" in third["reason"]
    assert "2 read, 0 ignored, 1 rejected" in result.err


def test_preview_fails_if_most_are_rejected(run, tmp_path):
    proposed(run, tmp_path, LOG)
    (tmp_path / "log.csv").write_text(LOG.replace("2024-", "?"))
    assert "rejected" in run("preview", "log.csv", "-n", 1, status=1).out


def test_init_and_preview_from_a_topic(run, tmp_path, brokers, name):
    (tmp_path / "log.csv").write_text(LOG)
    run("init", f"{name}=log.csv")
    run("publish", "log.csv", "--brokers", brokers)
    run("init", "--topic", name, "-c", "kafka.toml", "--brokers", brokers)
    assert load_config("kafka.toml") == load_config()
    lines = json.loads(run("preview", "--brokers", brokers, "--format", "json").out)
    assert sorted(line["impression id"] for line in lines) == ["e1", "e2"]


def test_preview_of_several_batches(run, tmp_path):
    proposed(run, tmp_path, LOG)
    (tmp_path / "more.csv").write_text(LOG)
    assert len(json.loads(run("preview", "log.csv", "more.csv", "-n", 1, "--format", "json").out)) == 1


def test_init_takes_no_row_number_for_successes(run, tmp_path):
    settings, _ = proposed(run, tmp_path, "rownames,name,r,n\n1,a,18,45\n2,b,17,45\n3,c,7,45\n")
    assert [metric["value"] for metric in settings["metrics"].values()] == ["r"]


def test_a_file_named_after_a_topic_stands_for_it(run):
    run("init")
    run("simulate", "-n", 500, "--out", "logs")
    paths = ["logs/outcomes.jsonl", "impressions.csv.gz"]
    assert assign_paths(load_config(), paths) == {"outcomes": paths[:1], "impressions": paths[1:]}
    assert "Say which topic" in run("replay", "logs", status=2).err


def test_choosing_by_a_categorical_metric_asks_for_the_category(run, tmp_path):
    _, ledger = proposed(run, tmp_path, "ad,colour\n" + "a,red\nb,blue\n" * 3)
    save(ledger, "ledger.parquet")
    assert "which category" in run("choose", "colour", "--ledger", "ledger.parquet", status=2).err


def test_simulate_sends_to_the_topics_of_the_config(run, tmp_path, brokers, name):
    run("init")
    config = tmp_path / "posterity.toml"
    config.write_text(config.read_text().replace('topic = "', f'topic = "{name}-'))
    sent = run("simulate", "-n", 200, "--kafka", "--brokers", brokers).err
    assert f'topic "{name}-impressions", topic "{name}-outcomes"' in " ".join(sent.split())
    assert "no config" in run("simulate", "-c", "absent.toml", "--kafka", status=2).err


def test_the_last_known_ending_of_a_name_tells_its_format(run, tmp_path):
    _, ledger = proposed(run, tmp_path, "ad,click\na,1\nb,0\n", name="log.json.csv")
    assert ledger.tallies["accepted"] == 2


def test_verify_of_a_file_does_not_advise_a_save_to_postgres(run, tmp_path):
    save(proposed(run, tmp_path, LOG)[1], "ledger.parquet")
    (tmp_path / "log.csv").write_text(LOG.replace("TRUE", "0"))
    assert "replay --out" in run("verify", "log.csv", "--ledger", "ledger.parquet", status=1).err
