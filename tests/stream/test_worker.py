"""Workers on real Kafka and Postgres."""

import json
import os
import time
from urllib.request import urlopen

from devkit import ROOT
from devkit.ports import free_port
from posterity.stream.internal import names_of
from posterity.stream.kafka import topics
from tests.support.pipelines import traffic
from tests.support.waiting import eventually


def test_two_workers_one_killed_midway_end_with_the_replays_digest(pipeline, posterity, name, tmp_path):
    config = (ROOT / "examples/ads/posterity.toml").read_text().replace('"ads"', f'"{name}"')
    for topic in ("impressions", "outcomes"):
        config = config.replace(f'topic = "{topic}"', f'topic = "{name}-{topic}"')
    (tmp_path / "posterity.toml").write_text(config)
    send = ["simulate", "--kafka", "--topics", f"{name}-impressions", f"{name}-outcomes", "-n", 100_000, "--seed"]
    posterity(*send, 1)
    workers = [posterity.start("run", "--checkpoint-every", 1) for _ in range(2)]
    eventually(lambda: pipeline.trials() and all("recovered" in worker.output for worker in workers))
    posterity(*send, 2)
    workers[0].kill()
    posterity(*send, 3)
    posterity("run", "--drain")
    status = pipeline.status()
    assert pipeline.trials() == 300_000
    assert posterity("replay", "--out", "replayed.parquet").stdout == f"digest {status['digest']}\n"
    assert status["records"] == pipeline.status("--ledger", "replayed.parquet")["records"]
    assert workers[1].stop() == 0


def test_several_drains_share_a_replay(pipeline, posterity):
    for partition in (0, 1):
        pipeline.send(traffic(0, 3000), partition)
    workers = [posterity.start("run", "--drain") for _ in range(2)]
    assert [worker.wait(90) for worker in workers] == [0, 0]
    assert pipeline.trials() == 3000
    assert posterity("verify").stdout.startswith("equal")


def test_unreadable_records_are_kept_and_stop_nothing(pipeline, posterity):
    pipeline.configure("partitions = 1")
    large = [os.urandom(900_000) for _ in range(12)]  # more than one message can carry
    pipeline.send([b"{", {"type": "view", "id": 1, "time": "soon"}, {"type": "hover"}, *traffic(0, 10)])
    pipeline.send(large[:6]), pipeline.send(large[6:], partition=1)
    posterity("run", "--drain")
    assert pipeline.status()["records"] == {"accepted": 12, "duplicate": 0, "ignored": 1, "rejected": 14, "late": 0}
    kept = json.loads(posterity("records", "--format", "json").stdout)
    assert sum('"soon"' in entry["content"] and "time" in entry["reason"] for entry in kept) == 1
    assert len(kept) == 14


def test_a_worker_reports_its_health_finds_new_partitions_and_stops_cleanly(pipeline, posterity):
    pipeline.send(traffic(0, 100))
    port = free_port()
    worker = posterity.start("run", "--metrics-port", port, "--log-format", "json")
    eventually(lambda: pipeline.trials() == 100)
    pipeline.add_partition()
    pipeline.send(traffic(100, 50), partition=2)
    eventually(lambda: pipeline.trials() == 150)

    def get(path):
        with urlopen(f"http://127.0.0.1:{port}/{path}") as answer:
            return answer.read().decode()

    samples = [line.rsplit(" ", 1) for line in get("metrics").splitlines() if line.startswith("posterity_")]
    assert sum(float(value) for series, value in samples if "accepted" in series) == 180
    assert sum(float(value) for series, value in samples if "window_events" in series) == 180
    assert dict(samples)[f'posterity_lag_records{{topic="{pipeline.topic}"}}'] == "0.0"
    assert (get("healthz"), get("readyz")) == ("alive\n", "ready\n")
    assert worker.stop() == 0
    assert json.loads(worker.output.splitlines()[-1])["event"] == "stopped"


def test_forgetting_trims_the_block_topic_and_a_replay_mends_what_came_late(pipeline, posterity):
    config = pipeline.configure('lateness = "1s"\npartitions = 1\nbucket = "1h"', 'window = "1s"\nskew = "0s"')
    blocks = names_of(config).blocks
    worker = posterity.start("run", "--checkpoint-every", 0.5)
    sent = 0

    def trimmed():
        nonlocal sent
        pipeline.send(traffic(sent, 5, time.time()))
        sent += 5
        return (
            pipeline.admin(topics.existing, [blocks])
            and pipeline.admin(topics.offset_ranges, [blocks])[blocks, 0][0] > 5
        )

    eventually(trimmed)
    assert worker.stop() == 0
    pipeline.send(traffic(10**6, 1)[:1])
    posterity("run", "--drain")
    assert (pipeline.trials(), pipeline.status()["records"]["late"]) == (sent, 1)
    assert "late" in posterity("records").stdout

    found = posterity("verify", "--format", "json", check=False)
    first = json.loads(found.stdout)[0]
    assert (found.returncode, first["key"], first["statistic"], first["stored"], first["replayed"]) == (
        1,
        "ad=ad1",
        "n",
        0,
        1,
    )
    assert "--until" in pipeline.refusal("replay", "--save")
    posterity("replay", "--save", "--until", "2026-01-02")
    assert pipeline.trials() == sent + 1
    assert posterity("verify").stdout.startswith("equal")
