import json
import random

import numpy as np
import polars as pl
import pytest

from posterity.errors import ConfigError, InputError
from posterity.events import limits
from posterity.events.batch import Parsed
from posterity.events.files import read_files
from posterity.ledger.tally import tally

JOINED = """
    [impressions]
    topic = "t"
    where = { type = "view", "user.kind" = { not = ["bot", ""] } }
    id = ["request", "slot"]
    [outcomes.click]
    topic = "t"
    where = { type = ["click", 1] }
    impression = ["of.request", "of.slot"]
    [metrics.ctr]
    family = "bernoulli"
    by = ["user.country"]
    outcome = "click"
    window = "1h"
"""
SLATES = """
    [impressions]
    topic = "t"
    unnest = "items"
    id = ["request", "$position"]
    clicked = "clicked"
    {}
    [metrics.ctr]
    family = "bernoulli"
    by = ["{}", "$position"]
    value = "$clicked"
"""


def record(**fields):
    return json.dumps({"id": "i", "time": 1_700_000_000, "ad": "a", "click": 1} | fields).encode()


def encoded(*records):
    return [json.dumps(record).encode() for record in records]


FAULTY = [
    (None, "tombstone"),
    (b'{"id": "i", "ti', "not valid JSON"),
    (record() + record(), "not valid JSON"),
    (record() + b"\n" + record(), "not valid JSON"),
    (b"[1, 2]", "not a JSON object"),
    (b"null", "not a JSON object"),
    (b"\0\0\0\0\1\2a", "--registry-url"),
    (record(ad="X").replace(b"X", b"\xff"), "UTF-8"),
    (record(ad="\ud800", click=float("nan")), "not valid JSON"),
    (record(id=None), 'the id "id" is missing'),
    (record(id=" "), 'the id "id" is missing'),
    (record(time=None), 'the time "time" is missing'),
    (record(time=[1]), "neither an ISO 8601 time"),
    (record(time=10**40), "neither an ISO 8601 time"),
    (record(ad=["a"]), "a list or an object"),
    (record(id={"a": 1}), "a list or an object"),
    (record(ad="a\0"), "NUL"),
    (record(ad="é" * (limits.KEY_BYTES // 2 + 1)), "longer than"),
    (record(x="X").replace(b'"X"', b"[" * 501 + b"]" * 501), "nested more than"),
    (record(x="X").replace(b'"X"', b"[" * 100_000), "nested more than"),
]


def test_a_faulty_record_costs_only_itself(clicks):
    values = [value for faulty, _ in FAULTY for value in (faulty, record())]
    decoded = clicks().stream(values)
    assert decoded.events["row"].to_list() == list(range(1, len(values), 2))
    for (row, reason, content), (value, expected) in zip(decoded.rejected.rows(), FAULTY, strict=True):
        assert expected in reason
        assert content == (value or b"") == (values[row] or b"")


def test_a_faulty_record_is_rejected_alone_too(clicks):
    test = clicks()
    assert [test.stream([value]).rejected.height for value, _ in FAULTY] == [1] * len(FAULTY)


def test_what_is_odd_but_within_the_limits_is_read(clicks):
    values = [
        json.dumps(json.loads(record()), indent=2).encode(),
        b"\xef\xbb\xbf" + record(),
        record(other=float("nan")),
        record(ad="k" * limits.KEY_BYTES),
        record(x="X").replace(b'"X"', b"[" * 499 + b"]" * 499),
        record(x="[" * 2000, y=[[]] * 2000),
    ]
    assert clicks().stream(values).events["row"].to_list() == list(range(len(values)))


def test_a_record_past_the_size_limit(clicks):
    decoded = clicks().stream([record(x="x" * limits.RECORD_BYTES), record()])
    assert decoded.rejected["reason"].to_list() == [limits.TOO_LARGE]
    assert decoded.events["row"].to_list() == [1]


def test_an_empty_batch_has_the_schema(clicks):
    test = clicks()
    assert test.stream([]).events.drop("row").schema == test.layout.schema


def test_json_numbers_keep_every_digit(pipeline):
    test = pipeline('[impressions]\ntopic = "t"\n[metrics.m]\nfamily = "normal"\nby = ["k"]\nvalue = "x"')
    events = test.stream([b'{"k": 1.7E1, "x": 123456789012.123456789}', b'{"k": 12345678901234567891, "x": 1}']).events
    assert events["key:k", "value:0"].rows() == [("17", 123456789012123456789), ("12345678901234567891", 10**9)]


def test_sources_that_share_a_topic_join_on_nested_fields(pipeline):
    test = pipeline(JOINED)
    decoded = test.stream(
        encoded(
            {"type": "view", "request": 17, "slot": "a", "user": {"kind": "person", "country": "FR"}},
            {
                "type": "view",
                "request": 18,
                "slot": "a",
                "user": {"kind": "person", "country": "no"},
                "user.country": "DE",
            },
            {"type": "view", "request": 19, "slot": "a", "user": {"kind": "bot"}},
            {"type": "view", "request": 20, "slot": "a", "user": "anonymous"},
            {"type": 1.0, "of": {"request": "17.0", "slot": "a"}},
            {"type": "hover"},
        )
    )
    assert decoded.ignored.to_list() == [2, 3, 5]
    ledger = tally(test.layout, decoded.events.drop("row"))
    assert test.cells(ledger, "ctr", "n", "successes") == {"FR": (1, 1), "DE": (1, 0)}


def test_fields_from_the_kafka_record(pipeline):
    test = pipeline("""
        [impressions]
        topic = "t"
        id = "$key"
        time = "$timestamp"
        [metrics.ctr]
        family = "bernoulli"
        by = ["$headers.arm"]
        value = "click"
    """)
    assert all(test.decoder.needs)
    headers = [[("arm", b"a"), ("arm", b"b")], [], [], []]
    parts = {"keys": [b"1", b"\xff", None, b"4"], "headers": headers, "timestamps_ms": np.array([5, 6, 7, -1])}
    decoded = test.stream([b'{"click": 1}'] * 4, **parts)
    assert decoded.events["time", "key:$headers.arm"].rows() == [(5000, "b"), (6000, None)]
    assert decoded.rejected["reason"].to_list() == ['the id "$key" is missing', 'the time "$timestamp" is missing']


def test_a_parser_may_give_frames_objects_and_texts(clicks):
    test = clicks()
    rows = [json.loads(record(ad=ad)) for ad in "ab"]
    groups = [([4], pl.DataFrame(rows[:1])), ([0], rows[1:]), ([1, 3], [b"{", record(ad="c")])]
    test.decoder.parse = lambda values: Parsed(groups, {2: "no such schema"})
    decoded = test.stream([b"0", b"1", b"2", b"3", b"4"])
    assert dict(decoded.events["row", "key:ad"].rows()) == {4: "a", 0: "b", 3: "c"}
    assert decoded.rejected["row", "content"].rows() == [(1, b"1"), (2, b"2")]


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("are_objects", [False, True])
def test_a_slate_is_an_impression_per_item(pipeline, as_frame, are_objects):
    test = pipeline(SLATES.format('item = "items.sku"', "items.sku") if are_objects else SLATES.format("", "items"))
    slates = [([7, 8, 9], [8]), ([], []), (None, None), ([8, 7], None), ([7], [7, 7, 5])]
    records = [
        {"request": number, "items": shown and [{"sku": sku} if are_objects else sku for sku in shown], "clicked": hit}
        for number, (shown, hit) in enumerate(slates)
    ]
    decoded = test.decoder.frame(pl.DataFrame(records)) if as_frame else test.stream(encoded(*records))
    assert decoded.ignored.to_list() == [1, 2]
    cells = test.cells(tally(test.layout, decoded.events.drop("row")), "ctr", "n", "successes")
    assert cells == {("7", "1"): (2, 1), ("8", "2"): (1, 1), ("9", "3"): (1, 0), ("8", "1"): (1, 0), ("7", "2"): (1, 0)}


def test_a_slate_that_is_no_list_is_rejected(pipeline):
    records = [{"request": 1, "items": "a,b"}, {"request": 2, "items": '["c"]'}, {"request": 3, "items": {"a": 1}}]
    decoded = pipeline(SLATES.format("", "items")).stream(encoded(*records))
    assert decoded.events["key:items"].to_list() == ["c"]
    assert decoded.rejected["reason"].to_list() == ['"items" is not a list'] * 2


def test_lists_side_by_side(pipeline):
    test = pipeline(
        '[impressions]\ntopic = "t"\nunnest = ["k", "x"]\n[metrics.m]\nfamily = "bernoulli"\nby = ["k"]\nvalue = "x"'
    )
    decoded = test.stream(encoded({"k": ["a"], "x": [1, 1]}, {"k": ["b", "c"], "x": [0, 1]}))
    assert decoded.events["key:k", "value:0"].rows() == [("b", 0), ("c", 1)]
    assert decoded.rejected["row"].to_list() == [0]


def test_items_may_not_share_an_id(clicks):
    with pytest.raises(ConfigError, match="would all share one id"):
        clicks('unnest = "items"')


def test_a_frame_that_lacks_a_field(clicks):
    with pytest.raises(
        InputError, match=r'no field "ad" \(did you mean "ads"\?\); its fields are id, time, ads, click'
    ):
        clicks().decoder.frame(pl.DataFrame({"id": [1], "time": [1], "ads": ["a"], "click": [1]}))


def test_files_and_the_stream_agree_on_damaged_lines(pipeline, tmp_path):
    """Files go through a second JSON parser, which must accept no more and read nothing differently."""
    test, chance = pipeline(JOINED), random.Random(0)
    sound = b'{"type":"view","request":17,"slot":"a","user":{"kind":"p","country":"FR"},"x":[1.5,true,null,"\\n",{}]}'
    splices = [
        b"",
        b"0",
        b"-",
        b".",
        b"e",
        b",",
        b":",
        b'"',
        b"\\",
        b"}",
        b"{",
        b"[",
        b"\t",
        b"\xff",
        b"\\ud800",
        b"}{",
    ]
    damaged = [sound[:at] + chance.choice(splices) + sound[at + chance.randrange(2) :] for at in range(len(sound))]
    damaged += [sound.replace(b"17", number) for number in (b"-0", b"017", b"1e2", b"9" * 19, b'"17"', b"null")]
    damaged += [
        sound.replace(b"1.5", other)
        for other in (
            b"01",
            b"1.",
            b"1e999",
            b"tru",
            b"nan",
            b"nulll",
            b'{"\\q":1}',
            b'{"\\ud800":1}',
            b"NaN",
            b'"\\x"',
            b'"\1"',
        )
    ]
    damaged += [sound.replace(b'"x"', name) for name in (b'"slot"', b'"user.country"', b'"sl\\u006ft"', b'"\\ud800"')]
    damaged += [sound + sound, sound.replace(b"slot", b"sl\\u006ft"), sound.replace(b"FR", b"\\ud800")]
    for number, line in enumerate(damaged):
        (tmp_path / f"{number:03}.jsonl").write_bytes(b"\n".join([sound, line, *[sound] * 500]))
    streamed = test.stream(damaged)
    for number, batch in enumerate(read_files(test.layout, "t", [tmp_path])):
        filed = batch.decoded.events.filter(row=1).drop("row")
        assert filed.rows() == streamed.events.filter(row=number).drop("row").rows(), damaged[number]
        assert batch.decoded.rejected.height == streamed.rejected.filter(row=number).height, damaged[number]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris"])
@pytest.mark.parametrize("time_format", [None, "excel", "epoch_s", "%d/%m/%Y"])
def test_no_value_of_any_type_raises(pipeline, zone, time_format):
    """An exception here would stop a worker at the same record for ever."""
    test = pipeline(f"""
        timezone = "{zone}"
        [impressions]
        topic = "t"
        id = ["x", "x"]
        time = "x"
        {f'time_format = "{time_format}"' if time_format else ""}
        [metrics.real]
        family = "normal"
        by = ["x", "x.y"]
        where = {{ x = {{ not = 1 }} }}
        value = "x"
        [metrics.count]
        family = "poisson"
        value = "x"
    """)
    texts = ["1e400", "-1e300", "9" * 39, "9" * 5000, str(-(2**63)), str(2**64), "1e-9999", "true", "[]", '{"y": [1]}']
    texts += ['""', '"\\u0000"', '"0000-00-00"', '"9999-12-31T24:00-23:59"', '"01/01/+262142"', '"é-é-é"', "20249999"]
    columns = [pl.Series([2**62, -(2**62)]).cast(pl.Datetime(unit, "UTC")) for unit in ("ms", "us", "ns")]
    columns += [
        pl.Series([2**31 - 1, 1]).cast(dtype) for dtype in (pl.Date, pl.Duration, pl.Time, pl.UInt64, pl.Float16)
    ]
    columns += [pl.Series([None, None]), pl.Series([b"\xff", b""])]
    values = [b'{"x": %s}' % text.encode() for text in texts]
    for batch in [values, *([value] for value in values)]:
        decoded = test.stream(batch)
        assert decoded.events.height + decoded.rejected.height == len(batch)
    for column in columns:
        test.decoder.parse = lambda _, column=column: Parsed([([0, 1], column.to_frame("x"))], {})
        decoded = test.stream([b"", b""])
        assert decoded.events.height + decoded.rejected.height == 2
