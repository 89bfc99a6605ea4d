"""The same events in every form give one ledger, read from the file or published."""

import gzip
import io
import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import cramjam
import fastavro
import polars as pl
import pytest

from posterity.events.files import as_messages, parquet_files, streams
from posterity.ledger.tally import tally

CONFIG = """
    [impressions]
    topic = "t"
    where = { type = "view" }
    id = "id"
    time = "time"
    [outcomes.sale]
    topic = "t"
    where = { type = "sale" }
    impression = "id"
    time = "time"
    [metrics.rate]
    family = "bernoulli"
    by = ["ad", "slot", "mobile"]
    outcome = "sale"
    window = "1h"
    [metrics.amount]
    family = "normal"
    by = ["ad"]
    outcome = "sale"
    window = "1h"
    value = "amount"
"""
AVRO = {
    "type": "record",
    "name": "Event",
    "fields": [
        {"name": "type", "type": {"type": "enum", "name": "Type", "symbols": ["view", "sale"]}},
        {"name": "id", "type": "long"},
        {"name": "time", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "ad", "type": ["null", "string"]},
        {"name": "slot", "type": ["null", "double"]},
        {"name": "mobile", "type": "boolean"},
        {"name": "amount", "type": ["null", "float"]},
    ],
}


AVRO_WITH_A_MAP = AVRO | {
    "fields": [*AVRO["fields"], {"name": "tags", "type": {"type": "map", "values": "int"}, "default": {}}]
}


def events():
    chance, start = random.Random(1), datetime(2024, 1, 1, tzinfo=UTC)
    for number in range(400):
        view = {
            "type": "view",
            "id": 1234567890123456789 + number,
            "time": start + timedelta(minutes=17 * number, microseconds=number),
            "ad": chance.choice(["007", "1.10", 'a, "b"\nc', "é", "NA", None]),
            "slot": chance.choice([1.0, 17.0, 2.5, None]),
            "mobile": number % 2 == 0,
            "amount": None,
        }
        yield view
        if number % 3 == 0:
            yield view | {"type": "sale", "time": view["time"] + timedelta(minutes=number % 90), "amount": number / 10}


EVENTS = list(events())
FRAME = pl.DataFrame(EVENTS)


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def as_json(**options):
    return [json.dumps(event, default=datetime.isoformat, **options) for event in EVENTS]


def with_decimals():
    amounts = [None if event["amount"] is None else Decimal(f"{event['amount']:.2f}") for event in EVENTS]
    return FRAME.with_columns(pl.col("ad").cast(pl.Categorical), amount=pl.Series(amounts))


FORMS = {
    "a.jsonl": lambda: "\n".join(as_json()).encode(),
    "array.json": lambda: f"[{','.join(as_json(indent=1))}]".encode(),
    "indented.json": lambda: "\n".join(as_json(indent=2)).encode(),
    "windows.jsonl": lambda: "\r\n\r\n".join(as_json(ensure_ascii=False)).encode("utf-16"),
    "epoch.ndjson": lambda: FRAME.with_columns(pl.col("time").dt.epoch("ns")).write_ndjson().encode(),
    "part-0": lambda: gzip.compress("\n".join(as_json()).encode()),
    "a.csv": lambda: FRAME.write_csv().encode(),
    "pandas.csv": lambda: FRAME.to_pandas().to_csv().encode("utf-8-sig"),
    "german.csv": lambda: FRAME.rename(str.upper).write_csv(separator=";").encode(),
    "a.tsv.zst": lambda: bytes(cramjam.zstd.compress(FRAME.write_csv(separator="\t").encode())),
    "a.parquet": lambda: written(FRAME.write_parquet),
    "decimal.parquet.gz": lambda: gzip.compress(written(with_decimals().write_parquet)),
    "single.parquet": lambda: written(FRAME.cast({"amount": pl.Float32}).rename(str.title).write_parquet),
    "a.avro": lambda: written(lambda file: fastavro.writer(file, AVRO, EVENTS, codec="deflate")),
    "map.avro.gz": lambda: gzip.compress(written(lambda file: fastavro.writer(file, AVRO_WITH_A_MAP, EVENTS))),
}


@pytest.mark.parametrize("name", FORMS)
def test_one_digest(pipeline, tmp_path, name):
    test = pipeline(CONFIG)
    expected = tally(test.layout, test.decoder.frame(FRAME).events.drop("row"))
    assert expected.tables["rate"]["n"].sum() == 400
    assert expected.tables["amount"]["n"].sum() == sum(number % 90 <= 60 for number in range(0, 400, 3))
    ledger = test.read(FORMS[name](), name)
    assert (ledger.digest, ledger.tallies) == (expected.digest, expected.tallies)
    values = [value for batch in as_messages(test.layout, "t", [tmp_path / name]) for value in batch.values]
    assert tally(test.layout, test.stream(values).events.drop("row")).digest == expected.digest


@pytest.mark.parametrize("name", ["a.jsonl", "indented.json", "windows.jsonl", "a.csv", "a.parquet"])
def test_block_boundaries_change_nothing(pipeline, monkeypatch, name):
    test = pipeline(CONFIG)
    expected = test.read(FORMS[name](), name)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 2999)
    monkeypatch.setattr(parquet_files, "_PART_ROWS", 100)
    ledger = test.read(FORMS[name](), name)
    assert (ledger.digest, ledger.tallies) == (expected.digest, expected.tallies)


def test_nested_parquet_publishes_as_it_replays(pipeline, tmp_path):
    test = pipeline("""
        [impressions]
        topic = "t"
        unnest = "events"
        time = "events.at"
        id = ["$file", "$row", "$position"]
        [metrics.m]
        family = "normal"
        by = ["user.tier", "day"]
        value = "events.x"
    """)
    items = [{"at": datetime(2024, 1, 1), "x": 0.1}, {"at": datetime(2024, 1, 2), "x": float("nan")}]
    frame = pl.DataFrame({"User": [{"tier": 1.0}, None], "events": [items, items[:1]]})
    (folder := tmp_path / "day=2024-01-01").mkdir()
    frame.write_parquet(folder / "part-0.parquet")
    ledger = test.replay(tmp_path)
    assert test.cells(ledger, "m", "n") == {("1", "2024-01-01"): (1,), (None, "2024-01-01"): (1,)}
    (batch,) = as_messages(test.layout, "t", [tmp_path])
    assert tally(test.layout, test.stream(batch.values * 2).events.drop("row")).digest == ledger.digest


def test_malformed_lines_are_published_as_they_are(clicks, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 1, "time": 1, "ad": "a", "click": 1}\n\n{"id": 2, "ti\n')
    (batch,) = as_messages(clicks().layout, "t", [tmp_path / "a.jsonl"])
    assert (batch.values[1:], batch.rejected) == ([b'{"id": 2, "ti'], 1)
