"""Connecting to Kafka, keeping topics, and reading and writing them in bulk."""
