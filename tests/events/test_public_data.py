"""Real files, against their published answers or another library's reading."""

import json
from pathlib import Path

import fastavro
import polars as pl
import pyarrow.parquet as pq
import pytest

from posterity.config import load_config
from posterity.events.files import as_messages, read_files
from posterity.replay.fold import replay_files

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, **paths):
    config = load_config(EXAMPLES / name / "posterity.toml")
    return replay_files(config, {topic: [str(path)] for topic, path in paths.items()})


def counts(ledger, metric, key):
    return {
        name: (n, hits) for name, n, hits in ledger.tables[metric].group_by(key).sum()[key, "n", "successes"].rows()
    }


@pytest.mark.parametrize(("policy", "clicks"), [("random", 38), ("thompson", 42)])
def test_open_bandit(data, policy, clicks):
    items = counts(example("open-bandit", recommendations=data / "open-bandit" / f"{policy}.csv.gz"), "ctr", "item_id")
    assert (len(items), *map(sum, zip(*items.values(), strict=True))) == (80, 10_000, clicks)


def test_homepage(data):
    ledger = example("homepage", actions=data / "homepage")
    assert counts(ledger, "ctr", "group") == {"control": (3332, 932), "experiment": (2996, 928)}


def test_olist(data):
    ledger = example("olist", leads=data / "olist" / "*leads*", deals=data / "olist" / "*deals*")
    assert [ledger.tables[metric]["successes"].sum() for metric in ("won_in_7d", "won_in_90d")] == [248, 690]
    assert counts(ledger, "won_in_7d", "origin")[None][0] == 60


def test_cookie_cats(data):
    ledger = example("cookie-cats", players=data / "cookie-cats")
    assert counts(ledger, "day_7", "version") == {"gate_30": (44_700, 8502), "gate_40": (45_489, 8279)}


def summing(pipeline, field, source=""):
    return pipeline(f"""
        [impressions]
        topic = "t"
        {source}
        [metrics.m]
        family = "normal"
        value = "{field}"
        missing = "zero"
    """)


def values_in(test, path):
    """The values of a file, which publishing it must keep."""
    read = pl.concat(batch.decoded.events for batch in read_files(test.layout, "t", [path]))
    sent = pl.concat(test.stream(batch.values).events for batch in as_messages(test.layout, "t", [path]))
    assert sent.drop("row").rows() == read.drop("row").rows()
    return read["value:0"].cast(pl.Float64) / 1e9, read["time"]


@pytest.mark.parametrize(
    ("name", "field", "source"),
    [
        ("upworthy/question.csv", "clicks", ""),
        ("textbook/efron-morris.csv", "r", ""),
        ("textbook/rat-tumors.csv", "y", ""),
        ("textbook/midge.csv", "Wing.Length", ""),
        ("textbook/reading.csv", "posttest", ""),
        ("textbook/nile.csv", "volume", 'time = "year"\ntime_format = "%Y"'),
    ],
)
def test_tables(pipeline, data, name, field, source):
    expected = pl.read_csv(data / name, comment_prefix="#")[field]
    assert values_in(summing(pipeline, field, source), data / name)[0].to_list() == pytest.approx(expected.to_list())


def test_a_bare_column_of_numbers(pipeline, data):
    values, _ = values_in(summing(pipeline, "x", 'columns = ["x"]'), data / "textbook" / "light.txt")
    assert (len(values), values.mean()) == (66, pytest.approx(26.2121, abs=1e-4))


def test_an_object_of_columns(pipeline, data):
    values, _ = values_in(summing(pipeline, "x", 'unnest = ["t", "x"]'), data / "textbook" / "pump.data.json")
    assert (len(values), values.sum()) == (10, 75)


@pytest.mark.parametrize("name", [".json", ".avro", "-deflate.avro", "-snappy.avro", "-zstd.avro", "-sorted.avro"])
def test_weather(pipeline, data, name):
    records = map(json.loads, (data / "avro" / "weather.json").read_text().splitlines())
    values, times = values_in(summing(pipeline, "temp", 'time = "time"'), data / "avro" / f"weather{name}")
    assert sorted(zip(times, values, strict=True)) == sorted((one["time"] * 1000, one["temp"]) for one in records)


@pytest.mark.parametrize(
    ("name", "field", "source"),
    [
        ("lahman/Batting.parquet", "H", 'time = "yearID"\ntime_format = "%Y"'),
        ("parquet/alltypes_plain.parquet", "float_col", 'time = "timestamp_col"\nid = "date_string_col"'),
        ("parquet/alltypes_plain.snappy.parquet", "bool_col", 'time = "timestamp_col"'),
        ("parquet/alltypes_dictionary.parquet", "bigint_col", 'time = "timestamp_col"'),
        ("parquet/alltypes_tiny_pages.parquet", "double_col", 'time = "timestamp_col"'),
        ("parquet/datapage_v2.snappy.parquet", "c", ""),
        ("parquet/delta_encoding_optional_column.parquet", "c_birth_year", ""),
        *(
            (f"parquet/{kind}_decimal.parquet", "value", "")
            for kind in ("byte_array", "fixed_length", "int32", "int64")
        ),
    ],
)
def test_parquet(pipeline, data, name, field, source):
    expected = [float(value or 0) for value in pq.read_table(data / name)[field].to_pylist()]
    values, _ = values_in(summing(pipeline, field, source), data / name)
    assert (values - pl.Series(expected)).abs().max() < 1e-6
    assert len(values) == len(expected)


@pytest.mark.parametrize(
    ("name", "field", "source", "expected"),
    [
        ("list_columns", "int64_list", 'unnest = "int64_list"', [1, 2, 3, 0, 1, 4]),
        ("nested_lists.snappy", "b", "", [1, 1, 1]),
        ("nested_maps.snappy", "b", "", [1] * 6),
        ("nested_structs.rust", "roll_num.count", "", [495]),
        ("nullable.impala", "int_map.k1", "", [1, 2, 0, 0, 0, 0, 0]),
        ("nulls.snappy", "b_struct.b_c_int", "", [0] * 8),
    ],
)
def test_nested_parquet(pipeline, data, name, field, source, expected):
    values, _ = values_in(summing(pipeline, field, source), data / "parquet" / f"{name}.parquet")
    assert values.to_list() == pytest.approx(expected)


def test_spark_timestamps_do_not_wrap(pipeline, data):
    path = data / "parquet" / "int96_from_spark.parquet"
    (batch,) = read_files(summing(pipeline, "$row", 'time = "a"').layout, "t", [path])
    assert batch.decoded.events["time"].to_list() == [1704141296123456, 1704070800000000, 1735599600000000]
    assert batch.decoded.rejected.height == 3


def test_avro_unions(pipeline, data):
    test = pipeline(
        '[impressions]\ntopic = "t"\n[metrics.m]\nfamily = "normal"\nby = ["data1", "data2.d1"]\nvalue = "$row"'
    )
    with open(data / "avro" / "withUnion.avro", "rb") as file:
        records = [(one["data1"], (one["data2"] or {}).get("d1")) for one in fastavro.reader(file)]
    expected = {tuple(None if value is None else json.dumps(value).strip('"') for value in key) for key in records}
    assert test.cells(test.replay(data / "avro" / "withUnion.avro"), "m", "n").keys() == expected
