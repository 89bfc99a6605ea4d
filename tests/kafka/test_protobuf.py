import itertools
import random
from datetime import UTC, datetime

import pytest
from google.protobuf.message import DecodeError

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


SCALARS = {
    "DOUBLE": [0.1, -1e300],
    "FLOAT": [0.5, -3.0],
    "BOOL": [True],
    "STRING": ["é\n", "x" * 200],
    "BYTES": [b"\xff\0"],
    **{kind: [-1, 300, -(2**31), 2**31 - 1] for kind in ("INT32", "SINT32", "SFIXED32")},
    **{kind: [-1, 300, -(2**63), 2**63 - 1] for kind in ("INT64", "SINT64", "SFIXED64")},
    **{kind: [1, 2**32 - 1] for kind in ("UINT32", "FIXED32")},
    **{kind: [1, 2**64 - 1] for kind in ("UINT64", "FIXED64")},
}


def all_types(syntax):
    """Every scalar type alone and repeated, and the message within itself. proto3 packs lists, and proto2 does not."""
    shapes = [f'name: "{kind}" type: TYPE_{kind}' for kind in SCALARS]
    shapes += [f'name: "{kind}s" type: TYPE_{kind} label: LABEL_REPEATED' for kind in SCALARS]
    shapes += ['name: "inner" type_name: ".All"']
    fields = " ".join(f"field {{ number: {7 * number + 1} {shape} }}" for number, shape in enumerate(shapes))
    return proto_types(f'name: "all.proto" syntax: "{syntax}" message_type {{ name: "All" {fields} }}')("All")


def any_members(chance):
    members = {kind: chance.choice(values) for kind, values in SCALARS.items()}
    members |= {f"{kind}s": chance.choices(values, k=chance.randrange(3)) for kind, values in SCALARS.items()}
    members = {name: value for name, value in members.items() if chance.random() < 0.5}
    return members | ({"inner": any_members(chance)} if chance.random() < 0.4 else {})


def as_google_reads(message):
    def member(field):
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            return None
        return list(value) if field.is_repeated else as_google_reads(value) if field.message_type else value

    return {field.name: member(field) for field in message.DESCRIPTOR.fields}


@pytest.mark.parametrize("syntax", ["proto2", "proto3"])
def test_whole_merged_and_damaged_messages_read_as_googles_library_reads_them(registry, syntax):
    chance, kind = random.Random(0), all_types(syntax)
    (header,) = protobuf_values(registry, [kind()])
    whole = [kind(**any_members(chance)).SerializeToString() for _ in range(200)]
    merged = [first + second for first, second in itertools.pairwise(whole)]
    cut = [body[: chance.randrange(len(body) + 1)] for body in whole]
    bodies = chance.sample(whole + merged + cut, 599)
    for body, result in zip(bodies, parse(registry, [header + body for body in bodies]), strict=True):
        try:
            assert result == as_google_reads(kind.FromString(body))
        except DecodeError:
            assert result == "the record does not fit its schema, 1"


def test_noise_is_never_an_exception(registry):
    chance = random.Random(0)
    (value,) = protobuf_values(registry, [all_types("proto3")(inner=any_members(chance), INT32s=[1, 300])])
    (event,) = protobuf_values(registry, [Event(tags={"a": 1}, extra={"b": 2}, at={"seconds": 2**62}, kind=1)], "other")
    noisy = []
    for sound in [value, event] * 1500:
        place = chance.randrange(5, len(sound))
        noisy.append(sound[:place] + chance.randbytes(chance.choice([1, 1, 9])) + sound[place + 1 :])
    results = parse(registry, [value, *noisy])
    assert results[0]["INT32s"] == [1, 300]
    assert {type(result) for result in results} == {dict, str}
