"""The OpenAPI document, made from the types that the server decodes and encodes."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from posterity.web.lane import BACKLOG
from posterity.web.messages import MetricQuestion
from posterity.web.refusal import Problem
from posterity.web.routes import LARGEST_BODY_BYTES, Route

_INTRODUCTION = f"""Posteriors, comparisons and Thompson choices, answered from memory. No call changes anything.
Each answer names the snapshot that it used, and says how stale that is. A quantity that does not exist yet is null.
A body is JSON, of at most {LARGEST_BODY_BYTES // 2**20} MiB. A refusal has an "error" and the "field" at fault."""

_OPTIONS = {
    "by": "Roll up to these key fields.",
    "where": "Keep the keys that have these values.",
    "since": "Keep impressions from this ISO 8601 date or time on.",
    "until": "Keep impressions before this date or time.",
    "settled": "Leave out each bucket in which a key has trials pending.",
    "level": "Of the intervals.",
    "above": "Also give the probability of exceeding this.",
    "prior": 'Another prior: such as "alpha=30,beta=70", "empirical" or "pooled".',
    "predict": "Also predict the total of this many new observations.",
}

_REFUSALS = {
    "400": "A field is wrong.",
    "401": "The server has a token, and the request does not carry it.",
    "403": "The server has no token, and the request names another host or comes from another site's page.",
    "413": "The body is too large.",
    "429": f"{BACKLOG} slow requests are already waiting.",
}


def document(routes: Sequence[Route]) -> dict[str, Any]:
    types = [Problem, *(kind for route in routes for kind in (route.question, route.answer) if kind)]
    references, schemas = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    for kind in MetricQuestion.__subclasses__():
        for option, description in _OPTIONS.items():
            schemas[kind.__name__]["properties"][option]["description"] = description
    contents = {kind: {"schema": reference} for kind, reference in zip(types, references, strict=True)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Posterity API", "version": version("posterity"), "description": _INTRODUCTION},
        "paths": {route.path: {route.method.lower(): _operation(route, contents)} for route in routes},
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, contents: dict[Any, Any]) -> dict[str, Any]:
    def response(description: str, kind: type) -> dict[str, Any]:
        return {"description": description, "content": {"application/json": contents[kind]}}

    refusals = [code for code in _REFUSALS if route.question or (route.guarded and code in ("401", "403"))]
    operation = {
        "operationId": route.path.rpartition("/")[2],
        "summary": route.summary,
        "security": [{"token": []}, {}] if route.guarded else [],
        "responses": {"200": response("The answer.", route.answer)}
        | {code: response(_REFUSALS[code], Problem) for code in refusals},
    }
    if route.question:
        content = {"application/json": contents[route.question] | {"example": route.example}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation
