"""Kafka and Faust; the only package that imports them."""
