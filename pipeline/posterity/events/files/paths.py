"""From the words on a command line to files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from posterity.config import Config
from posterity.errors import InputError

STANDARD_INPUT = "-"
_URI = re.compile(r"[a-z][a-z0-9]+://")
_NOT_DATA = re.compile(r"[._].*|.*\.(crc|md|toml|tmp|inprogress)|readme.*|licen[cs]e(\..*)?", re.IGNORECASE)


class File(NamedTuple):
    name: str
    size: int
    """0 where it is unknown, as for a pipe."""
    remote: tuple[Any, str] | None = None
    """An Arrow file system, and the path in it."""

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.name == STANDARD_INPUT or (self.remote is None and not os.path.isfile(self.name))

    @property
    def partitions(self) -> dict[str, str | None]:
        """The fields that folders named `field=value` give."""
        pairs = [folder.split("=", 1) for folder in re.split(r"[/\\]", self.name)[:-1] if "=" in folder]
        return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}


def assign_paths(config: Config, words: Iterable[str]) -> dict[str, list[str]]:
    """The paths for each topic that TOPIC=PATH words name.

    A bare path will do if the config has one topic, or if the file is named after a topic.
    """
    paths: dict[str, list[str]] = {}
    for word in words:
        topic, path = split_word(word, config.topics)
        if topic is None and len(config.topics) > 1:
            topic = _namesake(path, config.topics)
        if topic is not None and topic not in config.topics:
            raise InputError(f'The config has no topic "{topic}"; its topics are {", ".join(config.topics)}.')
        paths.setdefault(topic or config.topics[0], []).append(path)
    if sum(named.count(STANDARD_INPUT) for named in paths.values()) > 1:
        raise InputError("Standard input can be read only once, so only one path may be -.")
    return paths


def _namesake(path: str, topics: Sequence[str]) -> str:
    """The topic that is a file's name, less as few of its endings as possible."""
    name = os.path.basename(os.path.normpath(path))
    named = [topic for topic in topics if f"{name}.".startswith(f"{topic}.")]
    if not named:
        raise InputError(f'Say which topic "{path}" stands for, as in {topics[0]}={path}.')
    return max(named, key=len)


def split_word(word: str, topics: Sequence[str] = ()) -> tuple[str | None, str]:
    """The topic, if the word names one, and the path."""
    found = re.fullmatch(r"([A-Za-z0-9._-]+)=(.*)", word, re.DOTALL)
    if found is None or (found[1] not in topics and glob.glob(word)):
        return None, word
    if not found[2]:
        raise InputError(f'"{word}" names no file.')
    return found[1], found[2]


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[File]:
    """The files that some paths, folders, globs and URIs name, each once."""
    files: dict[str, File] = {}
    for path in (os.fspath(path) for path in paths):
        found = sorted(_remote(path) if _URI.match(path) else _local(path), key=lambda file: file.name)
        if not found:
            raise InputError(f"There is no file {'in' if os.path.isdir(path) else 'at'} {path}.")
        for file in found:
            files.setdefault(file.name if file.remote else os.path.realpath(file.name), file)
    return list(files.values())


def _local(path: str) -> Iterator[File]:
    if path == STANDARD_INPUT:
        yield File(path, 0)
        return
    path = os.path.expanduser(path)
    fixed = path if os.path.exists(path) else os.path.dirname(re.split(r"[*?\[]", path)[0])
    for match in [path] if fixed == path else glob.glob(path, recursive=True):
        below = glob.glob("**", root_dir=match, recursive=True) if os.path.isdir(match) else [""]
        for name in (os.path.normpath(os.path.join(match, one)) for one in below):
            if not os.path.isdir(name) and _is_data(os.path.relpath(name, fixed or os.curdir).replace(os.sep, "/")):
                yield File(name, os.path.getsize(name))


def _remote(uri: str) -> Iterator[File]:
    import pyarrow as pa
    from pyarrow import fs

    address, mark, query = uri.partition("?")
    folder = re.sub(r"/[^/]*\*.*", "", address)
    pattern = re.escape(address[len(folder) :]).replace(r"/\*\*", "(?:/[^/]+)*").replace(r"\*", "[^/]*")
    shown = re.sub(r"//[^/]*@", "//", folder).rstrip("/")
    try:
        system, root = fs.FileSystem.from_uri(folder + mark + query)
        top = system.get_file_info(root)
        entries = system.get_file_info(fs.FileSelector(root, recursive=True)) if top.type.name == "Directory" else [top]
    except (OSError, pa.ArrowException) as error:
        cause = str(error).replace(folder + mark + query, shown).splitlines()[0]
        raise InputError(f"{shown} cannot be read: {cause}") from None
    if top.type.name == "NotFound":
        raise InputError(f"There is no file at {shown}.")
    for entry in entries:
        below = entry.path[len(root.rstrip("/")) :]
        if entry.is_file and _is_data(below) and re.fullmatch(f"{pattern}(?:/.*)?", below):
            yield File(shown + below, entry.size, (system, entry.path))


def _is_data(relative: str) -> bool:
    """Spark and its like leave `_SUCCESS`, checksums and `_temporary` folders among the data."""
    return not any(_NOT_DATA.fullmatch(part) and "=" not in part for part in PurePosixPath(relative).parts)
