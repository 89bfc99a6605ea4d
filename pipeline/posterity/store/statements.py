"""The SQL under `sql/`. A line `-- name: NAME` starts a statement, and `{braces}` mark what is filled in."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files


def statement(name: str, /, **parts: object) -> str:
    """The statement `FILE.NAME`. Its parts are SQL, so pass any user's text through `quoted` or `literal`."""
    file, _, section = name.partition(".")
    return _sections(file)[section].format(**parts)


def quoted(*names: str) -> str:
    """An identifier.

    >>> print(quoted("ads", 'a"b'))
    "ads"."a""b"
    """
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def literal(text: str) -> str:
    """A string constant, whatever `standard_conforming_strings` says."""
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def texts(values: Iterable[str]) -> str:
    """A constant array of text."""
    return f"ARRAY[{listing(map(literal, values))}]::text[]"


def listing(parts: Iterable[str]) -> str:
    return ", ".join(parts)


@cache
def _sections(file: str) -> dict[str, str]:
    text = (files("posterity.store") / "sql" / f"{file}.sql").read_text(encoding="utf-8")
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return {name: body.strip().removesuffix(";") for name, body in zip(pieces[::2], pieces[1::2], strict=True)}
