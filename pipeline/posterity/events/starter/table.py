"""Writing TOML with a comment beside each setting."""

import json
import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

_COMMENT_COLUMN = 34


@dataclass
class Table:
    path: tuple[str, ...]
    lines: list[str] = field(default_factory=list)

    def set(self, name: str, value: Any, comment: str = "") -> None:
        self._write(f"{name} = {_toml(value)}", comment)

    def suggest(self, name: str, value: Any, comment: str) -> None:
        """A setting that is commented out."""
        self._write(f"# {name} = {_toml(value)}", comment)

    def __str__(self) -> str:
        return "\n".join([f"[{'.'.join(self.path)}]", *self.lines] if self.path else self.lines)

    def _write(self, line: str, comment: str) -> None:
        self.lines.append(f"{line:{_COMMENT_COLUMN - 2}}  # {one_line(comment)}" if comment else line)


def identifier(text: str, taken: Container[str] = ()) -> str:
    """A name for a pipeline, topic, outcome or metric."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", text).strip("_-")[:40] or "events"
    name = name if name[0].isalpha() else f"n{name}"
    while name in taken:
        name += "_"
    return name


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        keys = [name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name) for name in value]
        return f"{{ {', '.join(f'{key} = {_toml(inner)}' for key, inner in zip(keys, value.values(), strict=True))} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
