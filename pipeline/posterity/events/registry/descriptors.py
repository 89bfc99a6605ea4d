"""A Protobuf schema's message types, built by Google's library."""

import base64
from collections.abc import Iterable, Mapping
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401  (loads the files that a schema may import unregistered)
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto


class MessageTypes:
    """`schema` and each of `references`, which go by file name, is a file descriptor in base64."""

    def __init__(self, schema: str, references: Mapping[str, str]) -> None:
        self._pool, self._references = descriptor_pool.DescriptorPool(), references
        self._added: set[str] = set()
        self._file = _file_of("<registered>", schema)
        self._add(self._file)

    def at(self, path: Iterable[int]) -> Any:
        """The descriptor at these positions among the messages as declared, outermost first, or None."""
        names, choices = [self._file.package] if self._file.package else [], self._file.message_type
        for step in path:
            choices = [choice for choice in choices if not choice.options.map_entry]
            if step >= len(choices):
                return None
            names.append(choices[step].name)
            choices = choices[step].nested_type
        return self._pool.FindMessageTypeByName(".".join(names))

    def _add(self, file: Any) -> None:
        for name in file.dependency:
            if name not in self._added:
                self._added.add(name)
                self._add(_file_of(name, self._references[name]) if name in self._references else _built_in(name))
        self._pool.Add(file)


def _file_of(name: str, encoded: str) -> Any:
    file = FileDescriptorProto.FromString(base64.b64decode(encoded))
    file.name = name
    return file


def _built_in(name: str) -> Any:
    return FileDescriptorProto.FromString(descriptor_pool.Default().FindFileByName(name).serialized_pb)
