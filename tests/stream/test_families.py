"""Every family, and one of a user's own, gives the same answers live as by replay."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import integrate, stats

from posterity.families import BUILT_IN
from posterity.store.files import read_ledger
from tests.store.traffic import FAMILIES, assert_sql_is_report
from tests.support.pipelines import START, traffic


def drain_and_replay(pipeline, events):
    """The replayed ledger, once the live one is shown to equal it in its digest and in SQL."""
    for partition in (0, 1):
        pipeline.send(events[partition::2][::-1], partition)
    pipeline.posterity("run", "--drain")
    replayed = pipeline.posterity("replay", pipeline.file(events), "--out", "replayed.parquet")
    assert replayed.stdout == f"digest {pipeline.status()['digest']}\n"
    ledger = read_ledger(pipeline.posterity.folder / "replayed.parquet")
    assert_sql_is_report(pipeline.database_url, ledger)
    return ledger


def test_every_built_in_family(pipeline, tmp_path):
    assert {metric["family"] for metric in FAMILIES.values()} == set(BUILT_IN)
    with (tmp_path / "posterity.toml").open("a") as config:
        for name in sorted(FAMILIES.keys() - {"ctr"}):
            config.write(f"\n[metrics.{name}]\n")
            config.writelines(f"{key} = {toml(value)}\n" for key, value in FAMILIES[name].items())
    rng = np.random.default_rng(0)
    events = [event for day in range(3) for event in traffic(100 * day, 100, START + 86_400 * day)]
    for event in events:
        event.update(yes=rng.random() < 0.3, count=rng.binomial(9, 0.3), x=rng.gamma(2, 3), y=rng.normal())
        event.update(colour=rng.choice(FAMILIES["colour"]["categories"]))
    ledger = drain_and_replay(pipeline, events)
    assert {name: ledger.tables[name]["n"].sum() for name in FAMILIES} == {
        name: 300 * metric.get("trials", 1) for name, metric in FAMILIES.items()
    }


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def test_a_users_family(pareto, pipeline, posterity, tmp_path):
    config = (pareto / "posterity.toml").read_text().replace('"shop"', f'"{pipeline.name}"')
    (tmp_path / "posterity.toml").write_text(config.replace('"orders"', f'"{pipeline.topic}"\ntime = "time"'))
    drain_and_replay(pipeline, pl.read_csv(pareto / "orders.csv").with_columns(time=START).to_dicts())

    north = stats.gamma(6, scale=1 / (1 + np.log([1.25, 1.09, 1.5, 1.12]).sum()))
    south = stats.gamma(6, scale=1 / (1 + np.log([1.8, 24, 3.575, 1.31]).sum()))
    means = pipeline.sql(f"SELECT mean FROM {pipeline.name}.tail ORDER BY region")
    assert np.ravel(means) == pytest.approx([north.mean(), south.mean()])

    def answer(*words):
        return json.loads(posterity(*words, "tail", "--format", "json").stdout)

    north_is_higher = integrate.quad(lambda x: north.pdf(x) * south.cdf(x), 0, np.inf)[0]
    best = answer("compare", "--baseline", "south")[0]
    assert (best["region"], best["p_best"]) == ("north", pytest.approx(north_is_higher, abs=1e-4))
    choice = answer("choose", "--seed", 1, "--propensity")
    assert choice["chosen"] == ["north"]
    assert choice["propensities"] == pytest.approx([north_is_higher], abs=0.01)
