from datetime import UTC, datetime

import pytest

from tests.kafka.parsing import parse, texts
from tests.kafka.serializing import proto_types, protobuf_values

USER = """
name: "user.proto" package: "shop" syntax: "proto3"
message_type { name: "User" field { number: 1 name: "country" type: TYPE_STRING } }
"""
EVENTS = """
name: "events.proto" package: "shop" syntax: "proto3"
dependency: [
  "user.proto", "google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto", "google/protobuf/struct.proto"
]
enum_type { name: "Kind" value: [{name: "VIEW" number: 0}, {name: "SALE" number: 1}] }
message_type { name: "Event"
  field { number: 1 name: "count" type: TYPE_UINT64 }
  field { number: 2 name: "score" type: TYPE_FLOAT }
  field { number: 3 name: "kind" type_name: ".shop.Kind" }
  field { number: 4 name: "user" type_name: ".shop.User" }
  field { number: 5 name: "at" type_name: ".google.protobuf.Timestamp" }
  field { number: 6 name: "amount" type_name: ".google.protobuf.DoubleValue" }
  field { number: 7 name: "rank" type: TYPE_INT32 oneof_index: 0 proto3_optional: true }
  field { number: 8 name: "items" type_name: ".shop.Event.Item" label: LABEL_REPEATED }
  field { number: 9 name: "tags" type_name: ".shop.Event.TagsEntry" label: LABEL_REPEATED }
  field { number: 10 name: "extra" type_name: ".google.protobuf.Struct" }
  oneof_decl { name: "_rank" }
  nested_type { name: "Item" field { number: 1 name: "sku" type: TYPE_STRING } }
  nested_type { name: "TagsEntry" options { map_entry: true }
    field { number: 1 name: "key" type: TYPE_STRING } field { number: 2 name: "value" type: TYPE_INT64 } } }
message_type { name: "Other" field { number: 1 name: "sku" type: TYPE_INT32 } }
"""
TYPES = proto_types(USER, EVENTS)
Event = TYPES("shop.Event")


@pytest.mark.parametrize(
    ("field", "members", "text", "unset"),
    [
        ("count", {"count": 2**64 - 1}, str(2**64 - 1), "0"),
        ("score", {"score": 0.1}, "0.1", "0"),
        ("kind", {"kind": "SALE"}, "SALE", "VIEW"),
        ("kind", {"kind": 9}, "9", "VIEW"),
        ("user.country", {"user": {"country": "fr"}}, "fr", None),
        ("at", {"at": datetime(1969, 1, 1, 0, 0, 0, 5, UTC)}, "1969-01-01T00:00:00.000005+00:00", None),
        ("amount", {"amount": {"value": 0.0}}, "0", None),
        ("rank", {"rank": 0}, "0", None),
        ("tags.b", {"tags": {"a": 1, "b": 2}}, "2", None),
        ("extra.size", {"extra": {"size": 17, "colour": "red", "more": [1]}}, "17", None),
    ],
)
def test_a_field_set_and_unset(registry, field, members, text, unset):
    values = protobuf_values(registry, [Event(), Event(**members), Event()])
    assert texts(registry, values, field) == [unset, text, unset]
    assert texts(registry, values[:1], field) == [unset]


def test_repeated_messages_are_a_list(registry):
    values = protobuf_values(registry, [Event(items=[{"sku": "a"}, {"sku": "b"}]), Event(count=3)])
    assert parse(registry, values, ["items.sku"]) == [{"items": [{"sku": "a"}, {"sku": "b"}]}, {"items": []}]


def test_each_record_names_its_type_within_the_file(registry):
    values = protobuf_values(registry, [TYPES("shop.Other")(sku=4), TYPES("shop.Event.Item")(sku="a"), Event()])
    assert texts(registry, values, "sku") == ["4", "a", None]


def test_damage_costs_only_the_damaged_record(registry):
    (value,) = protobuf_values(registry, [Event(count=5, user={"country": "fr"})])
    damaged = [value[:-1], value[:5], value[:5] + b"\x02\x7e", value[:5] + b"\xff" * 20]
    results = parse(registry, [value, *damaged, value], ["count"])
    assert results[0] == results[-1] == {"count": 5}
    assert all("does not fit its schema" in result for result in results[1:-1])
