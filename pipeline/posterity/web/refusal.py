"""Requests that get no answer, and which of their fields is at fault."""

import re
from typing import Any

import msgspec

from posterity.errors import PosterityError

_LONGEST_SENTENCE = 1000


class Problem(msgspec.Struct):
    """Why a request was refused."""

    error: str
    field: str | None = None


class Refusal(PosterityError):
    """A request that is answered with an HTTP error."""

    def __init__(self, status: int, sentence: str, field: str | None = None) -> None:
        super().__init__(sentence)
        self.status = status
        self.problem = Problem(sentence[:_LONGEST_SENTENCE], field and field[:_LONGEST_SENTENCE])


def unreadable(error: msgspec.DecodeError | RecursionError) -> Refusal:
    """The refusal of a body that is not the JSON asked for."""
    if isinstance(error, RecursionError):
        return Refusal(400, "The body is nested too deeply.", "body")
    if not isinstance(error, msgspec.ValidationError):
        return Refusal(400, f"The body must be a JSON object ({error}).", "body")
    problem, _, place = str(error).partition(" - at `$")
    if named := re.fullmatch(r"Object (?:missing required|contains (unknown)) field `(.*)`", problem, re.DOTALL):
        return Refusal(400, f'The field "{named[2]}" is {named[1] or "missing"}.', named[2])
    field = place.strip(".`") or "body"
    return Refusal(400, f"In {field}: {problem.rstrip('.')}.", field)


def impossible(error: PosterityError, question: Any) -> Refusal:
    """The refusal of a question that reading turned down. Its field is the first that the sentence names.

    Given a question rather than its type, only those of its fields count that it sets.
    """
    fields = msgspec.structs.fields(question)
    given = {field.name for field in fields if getattr(question, field.name) != _default(field)}
    words = re.findall(r"\w+", re.sub(r'"[^"]*"', "", str(error)).lower())
    named = (name for word in words for name in (word, f"{word}s") if name in given)
    return Refusal(400, str(error), next(named, None))


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default
