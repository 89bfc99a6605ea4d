"""What stops a worker, in one sentence, and the ways on."""

from devkit.ports import free_port
from posterity.stream.kafka import topics
from tests.support.pipelines import traffic
from tests.support.waiting import eventually


def test_a_missing_topic_field_or_server_is_named_and_no_password_shows(pipeline, tmp_path):
    url = f"postgresql://someone:hunter2@127.0.0.1:{free_port()}/ads"
    line = pipeline.refusal("run", "--database-url", url)
    assert "Postgres" in line
    assert "hunter2" not in line
    assert "cannot be reached" in pipeline.refusal("run", "--brokers", f"127.0.0.1:{free_port()}")

    pipeline.send(traffic(0, 10))
    config = tmp_path / "posterity.toml"
    right = config.read_text()
    for old, new, message in [
        ('["ad"]', '["add"]', 'no field "add" (did you mean "ad"?)'),
        ('time = "time"', 'time = "when"', 'no field "when"'),
        ("-events", "-nothing", "has no topic"),
    ]:
        config.write_text(right.replace(old, new))
        assert message in pipeline.refusal("run", "--drain")

    config.write_text(right)
    pipeline.send([b"\0\0\0\0\1avro"] * 20)
    assert "--registry-url" in pipeline.refusal("run", "--drain")


def test_retention_past_unread_events_stops_until_the_loss_is_accepted(pipeline, posterity):
    pipeline.send(traffic(0, 10))
    posterity("run", "--drain")
    pipeline.send(traffic(10, 10) + traffic(20, 5))
    pipeline.admin(topics.trim, pipeline.topic, 0, 24)
    assert "retention deleted offsets 12 to 23" in pipeline.refusal("run", "--drain")
    posterity("run", "--drain", "--accept-loss")
    assert pipeline.trials() == 15
    assert "--since" in pipeline.refusal("verify")
    assert "--since must be 2026-01-02" in pipeline.refusal("replay", "--save", "--since", "2026-01-01")


def test_a_recreated_topic_stops_until_the_loss_is_accepted(pipeline, posterity):
    pipeline.send(traffic(0, 10))
    worker = posterity.start("run")
    eventually(lambda: pipeline.trials() == 10)
    worker.freeze()
    pipeline.admin(topics.delete, [pipeline.topic])
    pipeline.admin(topics.create, pipeline.topic, 2)
    pipeline.send(traffic(5, 25))
    worker.resume()
    assert worker.wait(60) == 2
    assert "was recreated" in worker.output
    assert "was recreated" in pipeline.refusal("run", "--drain")
    posterity("run", "--drain", "--accept-loss")
    assert (pipeline.trials(), pipeline.status()["records"]["duplicate"]) == (30, 6)


def test_expired_commits_and_an_emptied_database_lose_nothing_but_a_lost_block_topic_stops(pipeline, posterity, name):
    pipeline.send([b"{", *traffic(0, 10)])
    posterity("run", "--drain")
    pipeline.admin(topics.delete_groups, [f"{name}-intake", f"{name}-agent"])
    pipeline.sql(f"DROP SCHEMA {name}, posterity CASCADE")
    pipeline.send(traffic(10, 10))
    posterity("run", "--drain")
    assert (pipeline.trials(), pipeline.status()["records"]["duplicate"]) == (20, 0)
    assert "rejected" in posterity("records").stdout

    pipeline.admin(topics.delete, [f"{name}-blocks"])
    assert "under a new name" in pipeline.refusal("run", "--drain")
