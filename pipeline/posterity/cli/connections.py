"""Where Kafka and Postgres are: from flags or the environment, never from the config, and with no default host."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from posterity.errors import ConfigError

if TYPE_CHECKING:
    from posterity.stream.kafka.connection import Connection


def has_kafka(args: Namespace) -> bool:
    """Whether brokers are named anywhere."""
    return bool(_kafka_properties(args).get("bootstrap.servers"))


def kafka_of(args: Namespace) -> "Connection":
    """The cluster that the user named. Nothing connects yet."""
    properties = _kafka_properties(args)
    if not properties.get("bootstrap.servers"):
        raise ConfigError("No Kafka is named: set POSTERITY_BROKERS or --brokers to HOST:PORT.")
    from posterity.stream.kafka.connection import Connection

    return Connection(properties["bootstrap.servers"], properties)


def database_url_of(args: Namespace) -> str:
    if url := _setting(args, "database_url"):
        return url
    raise ConfigError(
        "No database is named: set POSTERITY_DATABASE_URL or --database-url to postgresql://USER@HOST/DATABASE."
    )


def _kafka_properties(args: Namespace) -> dict[str, str]:
    from posterity.stream.kafka.properties import read_properties

    given = {"bootstrap.servers": _setting(args, "brokers"), "schema.registry.url": _setting(args, "registry_url")}
    return read_properties(_setting(args, "kafka_config"), os.environ) | {k: v for k, v in given.items() if v}


def _setting(args: Namespace, name: str) -> str:
    return str(getattr(args, name) or os.environ.get(f"POSTERITY_{name.upper()}", "")).strip()
