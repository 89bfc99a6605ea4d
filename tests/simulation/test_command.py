import time
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from devkit import ROOT
from posterity.store.files import read_ledger

ADS = ROOT / "examples" / "ads" / "posterity.toml"


def test_every_format_holds_the_same_events(posterity, tmp_path):
    ledgers = []
    for suffix, *options in [("jsonl",), ("csv",), ("parquet",), ("csv", "--epoch", "--overwrite")]:
        posterity("simulate", "-n", "5e3", "--click-rate", 0.3, "--out", ".", "--format", suffix, *options)
        files = [f"{topic}={topic}.{suffix}" for topic in ("impressions", "outcomes")]
        posterity("replay", "-c", ADS, *files, "--out", f"{len(ledgers)}.ledger")
        ledgers.append(read_ledger(tmp_path / f"{len(ledgers)}.ledger"))
    assert len({ledger.digest for ledger in ledgers}) == 1
    assert ledgers[0].tables["ctr"]["n"].sum() == 5000
    assert ledgers[0].tallies["rejected"] == ledgers[0].tallies["unmatched"] == 0


def test_kafka_gets_the_events_that_the_files_do(posterity, brokers, name, tmp_path):
    config = ADS.read_text().replace('topic = "', f'topic = "{name}-')
    (tmp_path / "posterity.toml").write_text(config)
    topics = {kind: f"{name}-{kind}" for kind in ("impressions", "outcomes")}
    posterity("simulate", "-n", 3000, "--out", ".", "--kafka", "--topics", *topics.values())
    posterity("replay", "--out", "topics.ledger")
    posterity("replay", *(f"{topic}={kind}.jsonl" for kind, topic in topics.items()), "--out", "files.ledger")
    from_topics = read_ledger(tmp_path / "topics.ledger")
    assert from_topics == read_ledger(tmp_path / "files.ledger")
    assert from_topics.tables["ctr"]["n"].sum() == 3000


def test_paced_events_are_stamped_by_the_clock_and_never_ahead_of_it(posterity, tmp_path):
    before_ms = time.time() * 1000
    posterity("simulate", "--rate", 1000, "-n", 500, "--early", 0, "--epoch", "--out", ".", "--truth", "truth.csv")
    times = pl.read_ndjson(tmp_path / "impressions.jsonl").unique()["time"]
    assert (len(times), times.max() - times.min()) == (500, 499)
    assert before_ms < times.min() < times.max() < time.time() * 1000
    assert pl.read_csv(tmp_path / "truth.csv")["share"].sum() == pytest.approx(1)


def test_recent_history_lacks_the_outcomes_that_are_still_to_come(posterity, tmp_path):
    start = datetime.now(UTC) - timedelta(hours=1)
    posterity("simulate", "--start", start.isoformat(), "--span", "1h", "--epoch", "--out", ".")
    outcomes = pl.read_ndjson(tmp_path / "outcomes.jsonl", infer_schema_length=None)
    assert outcomes["time"].max() < time.time() * 1000
    assert 0 < (outcomes["type"] == "purchase").mean() < 0.02


def test_it_overwrites_nothing_unasked(posterity, tmp_path):
    (tmp_path / "outcomes.jsonl").write_text("real")
    done = posterity("simulate", "--out", ".", check=False)
    assert done.returncode and "--overwrite" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["real"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "--out FOLDER, --kafka"),
        ("--kafka", "POSTERITY_BROKERS"),
        ("--out x --click-rate 3", "from 0 to 1"),
        ("--out x --span soon", "such as"),
        ("--out x --rate 5 --span 1d", "follows the clock"),
    ],
)
def test_wrong_options_get_a_sentence(posterity, words, message):
    done = posterity("simulate", *words.split(), check=False)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
