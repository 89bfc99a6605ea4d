import copy
import tomllib

import pytest

from devkit import ROOT
from posterity.config import load_config, parse_config
from posterity.errors import ConfigError
from posterity.ledger.layout import Layout

ADS = tomllib.loads((ROOT / "examples/ads/posterity.toml").read_text())


def changed(path, value):
    settings = table = copy.deepcopy(ADS)
    *tables, name = path.split(".")
    for step in tables:
        table = table[step]
    if value is None:
        del table[name]
    else:
        table[name] = value
    return settings


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("metrics.ctr.windw", "1h", r'unknown setting "windw" in \[metrics.ctr\]; did you mean "window"'),
        ("buckets", "1d", 'did you mean "bucket"'),
        ("brokers", "k:9092", "connections come from the environment"),
        ("database_url", "x", "connections come from the environment"),
        ("metrics.ctr.zzz", 1, "the settings are .*window"),
        ("metrics.order_value.family", "gaussian", r'"gaussian"\. There are .*normal'),
        ("metrics.ctr.window", 3600, 'with its unit, such as "1h"'),
        ("metrics.ctr.window", None, "in metrics.ctr, outcome needs a window"),
        ("metrics.ctr.window", "soon", "window must be a number and one of"),
        ("metrics.ctr.window", 5, "in metrics.ctr.window, expected `str`"),
        ("metrics.ctr.outcome", "tap", '"tap", which has no'),
        ("metrics.ctr.given", "cvr", "without a loop"),
        ("metrics.cvr.given", "order_value", "another bernoulli metric"),
        ("metrics.ctr.family", "bernouli", "bernoulli"),
        ("metrics.ctr.by", ["bucket"], "give that key another name"),
        ("impressions.id", None, "needs impressions.id"),
        ("impressions.topic", None, 'the setting "topic" is missing'),
        ("outcomes.refund.window", None, "cancels needs a window"),
        ("outcomes.refund.cancels", "refund", "cancels must be"),
        ("timezone", "Mars/Olympus", "IANA name"),
        ("bucket", "daily", "bucket must be"),
        ("bucket", "9999w", "bucket must be at most"),
        ("lateness", "never", "lateness"),
        ("name", "public", "has another use"),
        ("name", 'a"; DROP', "letters, digits"),
    ],
)
def test_a_wrong_setting_is_named(path, value, message):
    with pytest.raises(ConfigError, match=message):
        Layout(parse_config(changed(path, value)))


@pytest.mark.parametrize(
    ("path", "value", "same"),
    [
        ("name", "other", True),
        ("lateness", "forever", True),
        ("metrics.ctr.prior", {"alpha": 3, "beta": 4}, True),
        ("metrics.ctr.half_life", "7d", True),
        ("metrics.ctr.window", "60m", True),
        ("metrics.ctr.skew", "60s", True),
        ("metrics", dict(reversed(ADS["metrics"].items())), True),
        ("metrics.ctr.window", "2h", False),
        ("metrics.ctr.by", ["placement", "ad"], False),
        ("metrics.cvr", None, False),
        ("metrics.order_value.decimals", 2, False),
        ("timezone", "Asia/Tokyo", False),
        ("outcomes.click.where", {"type": {"not": "click"}}, False),
    ],
)
def test_the_fingerprint_covers_what_defines_statistics(path, value, same):
    assert (parse_config(changed(path, value)).fingerprint == parse_config(ADS).fingerprint) is same


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = (ROOT / "examples/ads/posterity.toml").read_text()
    (tmp_path / "windows.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_config(tmp_path / "windows.toml") == parse_config(ADS)


@pytest.mark.parametrize(("text", "message"), [(None, "no config at"), ("name = ", "cannot be read as TOML")])
def test_a_missing_or_broken_file_gets_one_sentence(posterity, tmp_path, text, message):
    if text:
        (tmp_path / "posterity.toml").write_text(text)
    done = posterity("replay", "events.csv", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
