"""Avro, Protobuf and JSON Schema values in the wire format of Confluent's Schema Registry."""
