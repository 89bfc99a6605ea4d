"""The examples' logs, through Kafka into Postgres, give their known answers and the digest of a replay."""

import re

import pytest

from devkit import ROOT

OLIST = {"leads": "olist/olist_marketing_qualified_leads_dataset.csv", "deals": "olist/olist_closed_deals_dataset.csv"}
CASES = [
    (
        "open-bandit",
        {"recommendations": "open-bandit/random.csv.gz"},
        "SELECT count(DISTINCT item_id), sum(n), sum(successes) FROM {}.ctr$history",
        [(80, 10_000, 38)],
    ),
    (
        "homepage",
        {"actions": "homepage/homepage_actions.csv"},
        'SELECT "group", sum(n), sum(successes) FROM {}.ctr$history GROUP BY 1 ORDER BY 1',
        [("control", 3332, 932), ("experiment", 2996, 928)],
    ),
    (
        "olist",
        OLIST,
        "SELECT sum(n), sum(successes) FROM {0}.won_in_7d$history "
        "UNION SELECT sum(n), sum(successes) FROM {0}.won_in_90d$history ORDER BY 2",
        [(8000, 248), (8000, 690)],
    ),
]


@pytest.mark.parametrize(("example", "files", "query", "answer"), CASES, ids=[case[0] for case in CASES])
def test_known_answers_live_and_by_replay(pipeline, posterity, name, data, tmp_path, example, files, query, answer):
    config = (ROOT / "examples" / example / "posterity.toml").read_text()
    config = re.sub('(?m)^name = ".*?"', f'name = "{name}"', config).replace('topic = "', f'topic = "{name}-')
    (tmp_path / "posterity.toml").write_text(config)
    paths = [f"{name}-{topic}={data / path}" for topic, path in files.items()]
    posterity("publish", *paths)
    posterity("run", "--drain")
    assert pipeline.sql(query.format(name)) == answer
    assert posterity("replay", *paths).stdout == f"digest {pipeline.status()['digest']}\n"
