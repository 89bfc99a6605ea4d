"""Fetching schemas with Confluent's client. Only the registry's own word that a schema is unknown is final."""

import logging
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from posterity.errors import ConfigError, UnavailableError

_NO_SUCH_SCHEMA = 40403
_CLIENT_DEFAULTS = {"timeout": 10, "max.retries": 2, "retries.wait.ms": 100}

for _library in ("httpx", "httpx2"):  # at INFO it logs each URL, with any password in it
    logging.getLogger(_library).addFilter(lambda record: record.levelno > logging.INFO)


class Schema(NamedTuple):
    kind: str
    """AVRO, PROTOBUF or JSON."""
    text: str
    references: dict[str, str]
    """The text of each schema that it uses, by name, before any that uses it in turn."""


class Registry:
    """For one thread at a time."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        try:
            from confluent_kafka.schema_registry import SchemaRegistryClient
        except ImportError:
            raise ConfigError("A Schema Registry needs the extra `registry`: pip install '.[registry]'.") from None
        self._place = re.sub(r"\w+://(?:[^,]*@)?", "", settings["url"])
        try:
            self._client = SchemaRegistryClient(_CLIENT_DEFAULTS | dict(settings))
        except (ValueError, OSError) as error:
            reason = "its URL must start with http:// or https://" if "Invalid url" in str(error) else error
            raise ConfigError(f"The Schema Registry's settings are wrong: {reason}.") from None

    def schema(self, number: int) -> Schema | None:
        """None if the registry has no such schema."""
        try:
            return self._fetch(number)
        except Exception as error:  # The client passes on whatever its HTTP library or a stray answer raises.
            status = getattr(error, "http_status_code", None)
            if status == 404 and getattr(error, "error_code", None) == _NO_SUCH_SCHEMA:
                return None
            if status in (401, 403):
                raise ConfigError(
                    f"The Schema Registry at {self._place} refused the login: check basic.auth.user.info."
                ) from None
            reason = f"HTTP status {status}" if status else str(error).rstrip(".") or type(error).__name__
            raise UnavailableError(f"The Schema Registry at {self._place} is unavailable: {reason}.") from None

    def _fetch(self, number: int) -> Schema:
        self._client.clear_caches()
        schema, form = self._client.get_schema(number), None
        if schema.schema_type == "PROTOBUF":
            self._client.clear_caches()  # It would answer with the source text again.
            schema = self._client.get_schema(number, fmt=(form := "serialized"))
        if not schema.schema_str:
            raise ValueError("its answer holds no schema")
        references = {} if schema.schema_type == "JSON" else self._references(schema, form)
        return Schema(schema.schema_type or "AVRO", schema.schema_str, references)

    def _references(self, schema: Any, form: str | None) -> dict[str, str]:
        found: dict[str, str] = {}
        for reference in schema.references or ():
            used = self._client.get_version(reference.subject, reference.version, deleted=True, fmt=form).schema
            found |= self._references(used, form) | {reference.name: used.schema_str}
        return found
