import json

import numpy as np
import polars as pl
import pytest
from jsonschema import Draft202012Validator

from devkit import ROOT
from posterity.events.simulation import traffic
from posterity.events.simulation.render import as_json
from posterity.events.simulation.scenario import Scenario
from posterity.events.simulation.traffic import Batch, Traffic
from posterity.events.simulation.world import World

START_US = 1_767_225_600_000_000


def events(count, epoch=False, start_us=START_US, **scenario):
    batches = list(Traffic(World(Scenario(**scenario)), start_us, 1_000_000, epoch=epoch).history(count))
    return Batch(*(pl.concat(frames) for frames in zip(*batches, strict=True)))


def validator(kind):
    schema = json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("epoch", [False, True])
def test_the_schemas_describe_every_event_and_field(epoch):
    made = events(300, epoch, click_rate=0.5, purchase_rate=0.5, refund_rate=0.5)
    assert set(made.outcomes["type"]) == {"click", "purchase", "refund"}
    for kind, frame in zip(("impression", "outcome"), made, strict=True):
        schema = validator(kind)
        assert frame.columns == list(schema.schema["properties"])
        for event in [*map(json.loads, as_json(frame)), *schema.schema["examples"]]:
            schema.validate(event)


def test_the_schemas_refuse_incomplete_events():
    assert not validator("impression").is_valid({"time": 1})
    assert not validator("outcome").is_valid({"type": "purchase", "impression_id": "a", "time": 1, "order_id": "b"})
    assert not validator("outcome").is_valid({"type": "refund", "impression_id": "a", "time": 1})


def test_the_seed_and_the_start_decide_the_events():
    first = events(1000)
    assert all(one.equals(other) for one, other in zip(first, events(1000), strict=True))
    for other in (events(1000, seed=1), events(1000, start_us=START_US + 1)):
        assert not set(first.impressions["id"]) & set(other.impressions["id"])


def test_batches_lose_nothing_and_duplicates_are_exact(monkeypatch):
    monkeypatch.setattr(traffic, "BATCH", 700)
    impressions, outcomes = events(20_000, click_rate=0.3, duplicates=0.1, early=0.2)
    assert impressions["id"].n_unique() == impressions.n_unique() == 20_000
    assert len(impressions) == pytest.approx(22_000, abs=200)
    assert impressions["id"].str.contains("^[0-9a-f]{32}$").all()
    clicks = outcomes.filter(type="click").unique().join(impressions.unique(), left_on="impression_id", right_on="id")
    assert len(clicks) == outcomes["impression_id"].n_unique()
    assert (clicks["time"] < clicks["time_right"]).mean() == pytest.approx(0.2, abs=0.02)


def test_the_traffic_follows_the_stated_truth():
    scenario = {"ads": 5, "click_rate": 0.2, "purchase_rate": 0.4, "refund_rate": 0.2, "duplicates": 0}
    impressions, outcomes = events(200_000, **scenario)
    kinds = outcomes.pivot("type", index="impression_id", values="type")
    amounts = outcomes.filter(type="purchase").select("impression_id", "amount")
    followed = kinds.join(amounts, on="impression_id", how="left")
    seen = (
        impressions.join(followed, left_on="id", right_on="impression_id", how="left")
        .group_by("ad", "placement")
        .agg(pl.len(), pl.col("click", "purchase", "refund").count(), pl.col("amount").mean())
        .join(World(Scenario(**scenario)).truth(), on=["ad", "placement"])
    )
    assert len(seen) == 15
    for hits, trials, rate in [
        (seen["len"], 200_000, seen["share"]),
        (seen["click"], seen["len"], seen["ctr"]),
        (seen["purchase"] - seen["refund"], seen["click"], seen["cvr"]),
    ]:
        assert ((hits - rate * trials).abs() < 4 * np.sqrt(rate * (1 - rate) * trials)).all()
    assert ((seen["amount"] / seen["order_value"] - 1).abs() < 2 / seen["purchase"].sqrt()).all()


def test_live_traffic_holds_back_what_is_still_to_come():
    live = Traffic(World(Scenario(click_rate=1, early=0, duplicates=0)), START_US, 1000, epoch=True)
    first = live.until(START_US + 999_999, limit=1000)
    later = live.until(START_US + 10**13, limit=1000)
    assert (len(first.impressions), len(later.impressions)) == (1000, 0)
    assert first.outcomes["time"].max() <= START_US // 1000 + 999 <= later.outcomes["time"].min()
    assert len(later.outcomes) > 800
