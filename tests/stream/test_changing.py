"""Changing a pipeline that is in use."""

from posterity.stream.kafka import topics
from tests.support.pipelines import DAY, START, traffic
from tests.support.waiting import eventually


def test_a_new_prior_applies_with_no_replay(pipeline, posterity, name):
    pipeline.send(traffic(0, 15))
    posterity("run", "--drain")
    before = pipeline.status()
    pipeline.configure(metric='window = "1h"\nprior = { alpha = 30, beta = 70 }')
    posterity("run", "--drain")
    assert pipeline.sql(f"SELECT DISTINCT alpha, beta FROM {name}.ctr") == [(31, 74)]
    assert (pipeline.status()["digest"], pipeline.status()["records"]) == (before["digest"], before["records"])


def test_a_changed_metric_takes_a_new_name_with_no_gap_in_reporting(pipeline, posterity, name):
    history, recent = traffic(0, 30), traffic(30, 20, START + 5 * DAY)
    pipeline.send(history + recent)
    old = posterity.start("run")
    eventually(lambda: pipeline.trials() == 50)
    pipeline.admin(topics.trim, pipeline.topic, 0, len(history) - 10)

    pipeline.configure(metric='window = "2h"', file="changed.toml")
    assert "name" in pipeline.refusal("run", "-c", "changed.toml")
    pipeline.configure(metric='window = "2h"', file="changed.toml", name=f"{name}_2")
    posterity("replay", "-c", "changed.toml", pipeline.file(history), "--save", "--until", "2026-01-03")
    posterity("run", "-c", "changed.toml", "--drain")
    assert (pipeline.trials(), pipeline.trials(f"{name}_2")) == (50, 50)
    assert posterity("verify", "-c", "changed.toml", pipeline.file(history + recent)).stdout.startswith("equal")

    assert "stop its workers" in pipeline.refusal("retire", "--yes")
    assert old.stop() == 0
    assert "nothing was deleted" in pipeline.refusal("retire", input="yes\n")
    posterity("retire", input=f"{name}\n")
    assert (pipeline.trials(), pipeline.trials(f"{name}_2")) == (0, 50)
    assert list(pipeline.admin(topics.existing, [f"{name}-blocks", f"{name}-ledgers-changelog", pipeline.topic])) == [
        pipeline.topic
    ]


def test_verify_is_exact_while_traffic_is_ahead_of_the_snapshots(pipeline, posterity):
    pipeline.send(traffic(0, 500))
    posterity("run", "--drain")
    pipeline.send(traffic(400, 500, START - 1))
    assert posterity("verify").stdout.startswith("equal")
