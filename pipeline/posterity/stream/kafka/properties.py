"""Kafka's client properties, under the names of the Java client or of librdkafka."""

import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from posterity.errors import ConfigError

_PREFIX = "POSTERITY_KAFKA_"
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_AUTHORITY_FILES = ("ssl.ca.location", "ssl.truststore.location")
_AUTHORITY_TEXTS = ("ssl.ca.pem", "ssl.truststore.certificates")
_CERTIFICATE_FILES = ("ssl.certificate.location", "ssl.keystore.location")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}

Properties = Mapping[str, str]


def read_properties(path: str | None, environment: Mapping[str, str]) -> dict[str, str]:
    """Those of a file, overridden by variables such as POSTERITY_KAFKA_SASL_PASSWORD for `sasl.password`."""
    try:
        properties = _parse(Path(path).read_text(encoding="utf-8-sig")) if path else {}
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigError(f"The Kafka properties in {path} cannot be read: {error}.") from None
    for name, value in environment.items():
        if name.startswith(_PREFIX) and name != f"{_PREFIX}CONFIG" and value:
            properties[name.removeprefix(_PREFIX).lower().replace("_", ".")] = value
    return properties


def security_options(properties: Properties) -> dict[str, Any]:
    """aiokafka's arguments for TLS and SASL. Settings that the protocol would leave unused are refused."""
    protocol = _choice(properties, _PROTOCOLS, "security.protocol")
    options: dict[str, Any] = {"security_protocol": protocol}
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(properties)
    elif _first(properties, *_AUTHORITY_FILES, *_AUTHORITY_TEXTS, *_CERTIFICATE_FILES):
        raise ConfigError(f"Certificates are given for Kafka, but security.protocol is {protocol}, which has no TLS.")
    username, password = _login(properties)
    if protocol.startswith("SASL"):
        mechanism = _choice(properties, _MECHANISMS, "sasl.mechanism", "sasl.mechanisms")
        if not (username and password):
            raise ConfigError(f"{protocol} needs sasl.username and sasl.password, or both in sasl.jaas.config.")
        options |= {"sasl_mechanism": mechanism, "sasl_plain_username": username, "sasl_plain_password": password}
    elif username or password:
        raise ConfigError(f"A login is given for Kafka, but security.protocol is {protocol}: set it to SASL_SSL.")
    return options


def registry_options(properties: Properties) -> dict[str, str] | None:
    """The settings of Confluent's Schema Registry client, or None without `schema.registry.url`."""
    if not properties.get("schema.registry.url"):
        return None
    names = {
        "url": ["schema.registry.url"],
        "basic.auth.user.info": ["schema.registry.basic.auth.user.info", "basic.auth.user.info"],
        "ssl.ca.location": [f"schema.registry.{name}" for name in _AUTHORITY_FILES],
        "ssl.certificate.location": [f"schema.registry.{name}" for name in _CERTIFICATE_FILES],
        "ssl.key.location": ["schema.registry.ssl.key.location"],
        "ssl.key.password": ["schema.registry.ssl.key.password"],
    }
    return {setting: value for setting, spellings in names.items() if (value := _first(properties, *spellings))}


def _parse(text: str) -> dict[str, str]:
    r"""Java's properties format.

    >>> _parse('# a comment\na = b \\\n    c\\=d')
    {'a': 'b c=d'}
    """
    text = re.sub(r"(?m)^[ \t]*[#!].*", "", text)
    text = re.sub(r"(?s)\\(\n[ \t]*|.)", lambda found: "" if found[1][0] == "\n" else found[0], text)
    return {name: _unescape(value.strip()) for name, value in re.findall(r"(?m)^\s*([^\s=:]+)[ \t]*[=:]?(.*)", text)}


def _unescape(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2])

    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", plain, text)


def _first(properties: Properties, *names: str) -> str | None:
    return next((properties[name] for name in names if properties.get(name)), None)


def _choice(properties: Properties, choices: tuple[str, ...], *names: str) -> str:
    """A property that must be one of `choices`, the first by default."""
    choice = (_first(properties, *names) or choices[0]).upper()
    if choice not in choices:
        raise ConfigError(f"The Kafka property {names[0]} must be one of {', '.join(choices)}.")
    return choice


def _login(properties: Properties) -> tuple[str | None, str | None]:
    pairs = re.findall(r"""(\w+)\s*=\s*(?:(["'])((?:\\.|.)*?)\2|([^\s;]+))""", properties.get("sasl.jaas.config", ""))
    jaas = {name: _unescape(quoted) or bare for name, _, quoted, bare in pairs}
    return properties.get("sasl.username", jaas.get("username")), properties.get("sasl.password", jaas.get("password"))


def _tls_context(properties: Properties) -> ssl.SSLContext:
    path = _first(properties, *_AUTHORITY_FILES)
    try:
        context = ssl.create_default_context(cafile=path, cadata=_first(properties, *_AUTHORITY_TEXTS))
        if path := _first(properties, *_CERTIFICATE_FILES):
            password = properties.get("ssl.key.password", "")  # None would prompt on the terminal
            context.load_cert_chain(path, _first(properties, "ssl.key.location"), password)
    except ssl.SSLError:
        raise ConfigError(
            f"{path or 'The certificate given for Kafka'} cannot be loaded: certificates and keys must be PEM "
            "(not JKS or PKCS #12), and an encrypted key needs its ssl.key.password."
        ) from None
    except OSError as error:
        raise ConfigError(f"The certificate {path}, or its key, cannot be read: {error.strerror}.") from None
    context.check_hostname = properties.get("ssl.endpoint.identification.algorithm", "https") not in ("", "none")
    return context
