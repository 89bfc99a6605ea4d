"""Impressions and outcomes in each format, written by Confluent's own serializers."""

import json

from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    struct_pb2,
    text_format,
    timestamp_pb2,
    wrappers_pb2,
)

MOMENT = {"type": "long", "logicalType": "timestamp-micros"}
AVRO_FIELDS = {
    "impressions": {"id": "string", "time": MOMENT, "ad": "string", "placement": ["null", "string"]},
    "outcomes": {
        "type": {"type": "enum", "name": "Kind", "symbols": ["click", "purchase", "refund"]},
        "impression_id": "string",
        "time": MOMENT,
        "order_id": ["null", "long"],
        "amount": ["null", "double"],
    },
}
PROTO = """
name: "ads.proto" package: "ads" syntax: "proto3"
dependency: ["google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto"]
enum_type { name: "Kind" value: [{name: "click" number: 0}, {name: "purchase" number: 1}, {name: "refund" number: 2}] }
message_type { name: "impressions"
  field { number: 1 name: "id" type: TYPE_STRING }
  field { number: 2 name: "time" type_name: ".google.protobuf.Timestamp" }
  field { number: 3 name: "ad" type: TYPE_STRING }
  field { number: 4 name: "placement" type: TYPE_STRING } }
message_type { name: "outcomes"
  field { number: 1 name: "type" type_name: ".ads.Kind" }
  field { number: 2 name: "impression_id" type: TYPE_STRING }
  field { number: 3 name: "time" type_name: ".google.protobuf.Timestamp" }
  field { number: 4 name: "order_id" type: TYPE_INT64 }
  field { number: 5 name: "amount" type: TYPE_DOUBLE } }
"""
FORMATS = ["JSON", "JSON Schema", "Avro", "Protobuf"]
_SETTINGS = {"subject.name.strategy.type": "TOPIC"}


def avro_record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def proto_types(*files):
    """A function from a message's full name to its class, for some file descriptors in the text format."""
    pool = descriptor_pool.DescriptorPool()
    for module in (struct_pb2, timestamp_pb2, wrappers_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    for text in files:
        pool.Add(text_format.Parse(text, descriptor_pb2.FileDescriptorProto()))
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def protobuf_values(registry, messages, topic="topic"):
    serializers = {kind: ProtobufSerializer(kind, registry.client(), _SETTINGS) for kind in set(map(type, messages))}
    return [serializers[type(each)](each, SerializationContext(topic, MessageField.VALUE)) for each in messages]


def serialized(registry, form, topic, events):
    """`events` are dictionaries, whose `time` is a datetime."""
    if form == "Protobuf":
        kind = proto_types(PROTO)(f"ads.{topic}")
        return protobuf_values(registry, [kind(**event) for event in events], topic)
    if form == "Avro":
        serialize = AvroSerializer(
            registry.client(), json.dumps(avro_record(topic, **AVRO_FIELDS[topic])), conf=_SETTINGS
        )
    else:
        events = [event | {"time": event["time"].isoformat()} for event in events]
        if form == "JSON":
            return [json.dumps(event).encode() for event in events]
        schema = json.dumps({"title": topic, "type": "object"})
        serialize = JSONSerializer(schema, registry.client(), conf=_SETTINGS | {"validate": False})
    return [serialize(event, SerializationContext(topic, MessageField.VALUE)) for event in events]
