"""A broker of the tests' own, with TLS and SASL, that compacts eagerly and would create any topic asked about."""

from contextlib import contextmanager

from devkit.kafka import Kafka
from devkit.processes import call

PASSWORD = "hunter2-of-the-tests"


def certify(folder, name):
    """A self-signed certificate for loopback, as NAME.crt, NAME.key and both in NAME.pem."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", 2]
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    call(["openssl", "req", *kind, *subject, "-keyout", key, "-out", certificate])
    (folder / f"{name}.pem").write_text(key.read_text() + certificate.read_text())


@contextmanager
def secured_kafka(folder):
    for name in ("broker", "client", "stranger"):
        certify(folder, name)
    modules = "org.apache.kafka.common.security"
    users = f'{modules}.plain.PlainLoginModule required user_me="{PASSWORD}";'
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "client.crt",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.login.plain.sasl.jaas.config": users,
        "listener.name.login.scram-sha-512.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
        "auto.create.topics.enable": "true",
        "log.cleaner.backoff.ms": 100,
    }
    scram = ["--add-scram", f"SCRAM-SHA-512=[name=me,password={PASSWORD}]"]
    with Kafka(properties=properties, listeners={"LOGIN": "SASL_SSL", "MUTUAL": "SSL"}, format_options=scram) as kafka:
        yield kafka
