"""`replay` and `verify` on files, with no server."""

import json

import pytest

from tests.support.events import as_bytes
from tests.support.pipelines import CONFIG, DAY, START, traffic


@pytest.fixture(autouse=True)
def config(tmp_path):
    text = CONFIG.format(name="files", topic="events", settings="", metric='window = "1h"')
    (tmp_path / "posterity.toml").write_text(text)


@pytest.fixture
def save(tmp_path):
    def write(name, events):
        (tmp_path / name).write_bytes(b"\n".join(map(as_bytes, events)))
        return name

    return write


def test_verify_lists_the_statistics_that_differ(posterity, save):
    events = traffic(0, 30)
    posterity("replay", save("all.jsonl", events), "--out", "all.parquet")
    assert posterity("verify", "--ledger", "all.parquet", save("reversed.jsonl", events[::-1])).stdout.startswith(
        "equal"
    )
    done = posterity(
        "verify", "--ledger", "all.parquet", save("less.jsonl", events[:-1]), "--format", "json", check=False
    )
    cell = {"metric": "ctr", "key": "ad=ad1", "bucket": "2026-01-01T00:00:00+00:00", "statistic": "successes"}
    assert (done.returncode, json.loads(done.stdout)[0]) == (1, cell | {"stored": 2, "replayed": 1})


def test_a_period_keeps_whole_buckets_of_impressions(posterity, save):
    both = save("both.jsonl", traffic(0, 10) + traffic(10, 10, START + DAY))
    second = posterity("replay", save("second.jsonl", traffic(10, 10, START + DAY))).stdout
    assert posterity("replay", both, "--since", "2026-01-02").stdout == second
    assert "start of a bucket" in posterity("replay", both, "--since", "2026-01-02T10:00", check=False).stderr


def test_rejected_records_from_standard_input_are_shown_and_kept(posterity):
    lines = "\n".join([*map(json.dumps, traffic(0, 5)), '{"type": "view", "id": 9, "time": "teatime"}'])
    assert "1 rejected, first at" in posterity("replay", "-", "--out", "out.parquet", input=lines).stderr
    assert "teatime" in posterity("records", "--ledger", "out.parquet", "--format", "json").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bad.jsonl"], '7 of 13 records for "events" were rejected'),
        (["nowhere.jsonl"], "nowhere.jsonl"),
        (["good.jsonl", "--out", "good.jsonl"], "would overwrite"),
        (["good.jsonl", "--out", "no/such/folder.parquet"], "--out must name"),
    ],
)
def test_a_replay_that_would_mislead_or_destroy_is_refused(posterity, save, words, message):
    save("good.jsonl", traffic(0, 5))
    save("bad.jsonl", traffic(0, 5) + [{"type": "view", "id": 9, "time": "teatime"}] * 7)
    done = posterity("replay", *words, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
