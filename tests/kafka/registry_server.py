"""A stand-in for a Schema Registry, on loopback: the few requests of its documented HTTP API that serializers make."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient


class RegistryServer(ThreadingHTTPServer):
    """While `failure` is a status and a body, it answers every request with those."""

    def __init__(self, login=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login, self.failure, self.requests = login, None, 0
        self.schemas, self.subjects = [], {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def client(self):
        return SchemaRegistryClient({"url": self.url})

    def register(self, subject, schema, kind="AVRO", references=()):
        """Returns the header of the records that are written with it."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        references = [{"name": name, "subject": name, "version": 1} for name in references]
        return self._add(subject, {"schema": text, "schemaType": kind, "references": references})["id"].to_bytes(5)

    def answer(self, path, query, body):
        match path:
            case ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return 200, self._shown(int(number), query)
            case ["schemas", "ids", _]:
                return 404, {"error_code": 40403, "message": "Schema not found"}
            case ["subjects", subject, "versions", version] if subject in self.subjects:
                number = self.subjects[subject][int(version) - 1]
                return 200, self._shown(number, query) | {"subject": subject, "id": number, "version": int(version)}
            case ["subjects", subject, "versions"] | ["subjects", subject] if body:
                return 200, self._add(subject, body)
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _add(self, subject, body):
        schema = {
            key: body[key] for key in ("schema", "schemaType", "references") if body.get(key) not in (None, "AVRO")
        }
        self.schemas += [] if schema in self.schemas else [schema]
        number, versions = self.schemas.index(schema) + 1, self.subjects.setdefault(subject, [])
        versions += [] if number in versions else [number]
        return schema | {"subject": subject, "id": number, "version": versions.index(number) + 1}

    def _shown(self, number, query):
        """The real one shows Protobuf as source text, unless asked for the descriptor."""
        schema = self.schemas[number - 1]
        as_source = schema.get("schemaType") == "PROTOBUF" and query.get("format") != ["serialized"]
        return schema | {"schema": 'syntax = "proto3";'} if as_source else schema


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.requests += 1
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if server.login and self.headers.get("Authorization") != f"Basic {base64.b64encode(server.login).decode()}":
            status, answer = 401, {"error_code": 401, "message": "Unauthorized"}
        else:
            path = [unquote(step) for step in address.path.split("/")[1:]]
            status, answer = server.failure or server.answer(path, parse_qs(address.query), body)
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
