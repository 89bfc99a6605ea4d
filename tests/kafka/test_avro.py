"""fastavro writes the records, and is the judge of how they read."""

import io
import random
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count

import fastavro
import pytest

from posterity.events.registry.wire import ITEMS
from tests.kafka.parsing import parse, texts
from tests.kafka.serializing import avro_record

NODE = avro_record("Node", label="long", next=["null", "Node"], children={"type": "array", "items": "Node"})


def written(header, schema, record, named=None):
    buffer = io.BytesIO()
    fastavro.schemaless_writer(buffer, fastavro.parse_schema(schema, named), record)
    return header + buffer.getvalue()


def any_type(chance, names, depth):
    """A schema, and a function that draws a value of it."""
    plain = {
        "long": lambda: chance.choice(
            [0, -1, 63, 64, -(2**63), 2**63 - 1, chance.getrandbits(chance.randrange(1, 63))]
        ),
        "int": lambda: chance.randrange(-(2**31), 2**31),
        "string": lambda: "".join(chance.choices("a é\n\0🙂", k=chance.choice([0, 3, 200]))),
        "bytes": lambda: chance.randbytes(chance.randrange(20)),
        "double": chance.random,
        "float": lambda: chance.randrange(-99, 99) / 8,
        "boolean": lambda: chance.random() < 0.5,
        "null": lambda: None,
    }
    kind = chance.choice([*plain, "enum", "fixed", *["record", "array", "map", "optional"] * (2 * depth)])
    if kind == "enum":
        return {"type": kind, "name": next(names), "symbols": list("ABC")}, lambda: chance.choice("ABC")
    if kind == "fixed":
        return {"type": kind, "name": next(names), "size": 3}, lambda: chance.randbytes(3)
    if kind in plain:
        return kind, plain[kind]
    if kind == "record":
        return any_record(chance, names, depth - 1)
    inner, draw = any_type(chance, names, depth - 1)
    if kind == "array":
        return {"type": kind, "items": inner}, lambda: [draw() for _ in range(chance.randrange(4))]
    if kind == "map":
        return {"type": kind, "values": inner}, lambda: {
            key: draw() for key in chance.sample("xyz", chance.randrange(3))
        }
    if inner == "null" or isinstance(inner, list):
        return inner, draw
    return chance.sample(["null", inner], 2), lambda: draw() if chance.random() < 0.7 else None


def any_record(chance, names, depth):
    members = {f"f{number}": any_type(chance, names, depth) for number in range(chance.randrange(1, 5))}
    schema = avro_record(next(names), **{name: kind for name, (kind, _) in members.items()})
    return schema, lambda: {name: draw() for name, (_, draw) in members.items()}


def any_records(registry, seed):
    chance = random.Random(seed)
    schema, draw = any_record(chance, (f"T{number}" for number in count()), 3)
    header, records = registry.register("any", schema), [draw() for _ in range(chance.choice([1, 30]))]
    return chance, schema, records, [written(header, schema, record) for record in records]


def test_any_schema_reads_back(registry):
    for seed in range(60):
        _, _, records, values = any_records(registry, seed)
        assert parse(registry, values) == records, seed
        if "f1" in records[0] and not isinstance(records[0]["f1"], dict | list | None):
            assert parse(registry, values, ["f1"]) == [{"f1": record["f1"]} for record in records], seed


def test_damage_costs_only_the_damaged_record(registry):
    refused = 0
    for seed in range(60):
        chance, _, records, values = any_records(registry, seed)
        mixed = []
        for value in values:
            cut = chance.randrange(5, len(value) + 1)
            mixed += [value, value[:cut] + chance.choice([b"\xff" * 12, chance.randbytes(9), b"\xfe\xff\xff\x0f"])]
        results = parse(registry, mixed)
        assert results[::2] == records, seed
        assert [repr(parse(registry, [value])[0]) for value in mixed[1:4:2]] == list(map(repr, results[1:4:2])), seed
        refused += sum(isinstance(result, str) for result in results)
    assert refused > 500


def test_a_cut_or_padded_record_is_refused(registry):
    schema = avro_record("R", a="long", b="string", c="double")
    value = written(registry.register("r", schema), schema, {"a": 2**40, "b": "text", "c": 1.5})
    results = parse(registry, [*(value[:cut] for cut in range(5, len(value))), value + b"\0"])
    assert set(results) == {"the record does not fit its schema, 1"}
    assert parse(registry, [value.replace(b"text", b"te\xffx")]) == ["the record is not valid UTF-8"]


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ({"type": "long", "logicalType": "timestamp-millis"}, 1_767_225_600_001, "2026-01-01T00:00:00.001000+00:00"),
        (
            {"type": "long", "logicalType": "timestamp-micros"},
            datetime(1969, 1, 1, tzinfo=UTC),
            "1969-01-01T00:00:00+00:00",
        ),
        ({"type": "long", "logicalType": "timestamp-nanos"}, 1500, "1970-01-01T00:00:00.000001+00:00"),
        ({"type": "long", "logicalType": "timestamp-millis"}, 2**62, None),
        ({"type": "long", "logicalType": "local-timestamp-millis"}, 0, "1970-01-01T00:00:00"),
        ({"type": "int", "logicalType": "date"}, date(2026, 2, 3), "2026-02-03"),
        ({"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}, Decimal("-12.50"), "-12.5"),
        ({"type": "bytes", "logicalType": "decimal", "precision": 30}, Decimal(10**25 + 1), str(10**25 + 1)),
        ({"type": "string", "logicalType": "uuid"}, uuid.UUID(int=7), str(uuid.UUID(int=7))),
        ({"type": "fixed", "name": "U", "size": 16, "logicalType": "uuid"}, bytes(16), str(uuid.UUID(int=0))),
        ({"type": "long", "logicalType": "unheard-of"}, 5, "5"),
        ("float", 0.1, "0.1"),
    ],
)
def test_logical_types(registry, kind, value, text):
    schema = avro_record("R", x=kind)
    assert texts(registry, [written(registry.register("r", schema), schema, {"x": value})], "x") == [text]


def test_a_union_reads_the_same_whichever_branches_its_neighbours_take(registry):
    schema = avro_record("R", m={"type": "map", "values": ["null", "long", "double", "string", "boolean"]})
    header, choices = registry.register("r", schema), [2**60 + 1, 2.5, "007", True, None]
    values = [written(header, schema, {"m": {"other": 1, "x": choice}}) for choice in choices]
    expected = [str(2**60 + 1), "2.5", "007", "true", None]
    assert texts(registry, values, "m.x") == expected
    assert [texts(registry, [value], "m.x")[0] for value in values] == expected


def test_several_event_types_that_share_a_referenced_one(registry):
    named = {}
    user = avro_record("shop.User", country="string")
    view = avro_record("shop.View", user="shop.User", page="long")
    sale = avro_record("shop.Sale", page="string", user="User")
    for schema, references in ((user, []), (view, ["shop.User"]), (sale, ["shop.User"])):
        registry.register(schema["name"], schema, references=references)
        fastavro.parse_schema(schema, named)
    header = registry.register("events", ["shop.View", "shop.Sale"], references=["shop.View", "shop.Sale"])
    records = [
        ("shop.Sale", {"page": "cart", "user": {"country": "fr"}}),
        ("shop.View", {"page": 4, "user": {"country": "de"}}),
    ]
    values = [header + bytes([2 * (kind == "shop.Sale")]) + written(b"", named[kind], r, named) for kind, r in records]
    assert texts(registry, values, "user.country") == ["fr", "de"]
    assert texts(registry, values, "page") == ["cart", "4"]


def test_blocks_that_state_their_size(registry):
    header = registry.register("r", avro_record("R", items={"type": "array", "items": "long"}))
    two_sized_then_one = bytes([3, 4, 2, 4, 2, 6, 0])
    assert parse(registry, [header + two_sized_then_one]) == [{"items": [1, 2, 3]}]


def test_a_recursive_type(registry):
    def chain(length):
        return {"label": length, "next": chain(length - 1) if length else None, "children": []}

    header = registry.register("node", NODE)
    trees = [chain(0), chain(3) | {"children": [chain(2), chain(0)]}, chain(1)]
    values = [written(header, NODE, tree) for tree in trees]
    assert texts(registry, values, "next.next.label") == [None, "1", None]
    children = parse(registry, values)[1]["children"]
    assert [(child["label"], child["next"] and child["next"]["label"]) for child in children] == [(2, 1), (0, None)]
    results = parse(registry, [written(header, NODE, chain(length)) for length in (99, 100)], ["label"])
    assert results == [{"label": 99}, "the record is nested more than 100 levels deep"]


def test_a_vast_array_is_refused_unread(registry):
    schema = avro_record("R", items={"type": "array", "items": "null"})
    value = written(registry.register("r", schema), schema, {"items": [None] * (ITEMS + 1)})
    assert parse(registry, [value]) == ["the record lists more than 20,000 items"]


def test_a_single_value_is_no_event(registry):
    assert parse(registry, [written(registry.register("r", '"long"'), "long", 5)]) == [
        "the record is a single value, with no fields"
    ]


def test_of_two_entries_with_one_key_the_later_is_read(registry):
    header = registry.register("r", avro_record("R", m={"type": "map", "values": "long"}))
    assert texts(registry, [header + b"\x04\x02x\x02\x02x\x04\x00"], "m.x") == ["2"]
