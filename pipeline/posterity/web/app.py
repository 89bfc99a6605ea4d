"""The HTTP application: the API's routes, and the files of its two pages."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from posterity.errors import PosterityError
from posterity.web import openapi
from posterity.web.follower import Follower
from posterity.web.guard import Guard
from posterity.web.lane import Lane
from posterity.web.refusal import Refusal, impossible, unreadable
from posterity.web.routes import LARGEST_BODY_BYTES, ROUTES, Route

Handler = Callable[[web.BaseRequest], Awaitable[web.Response]]

_STATIC = Path(__file__).with_name("static")
_PAGES = {"/": "index.html", "/docs": "reference.html"}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_JSON_HEADERS = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
_REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def application(follower: Follower, guard: Guard) -> Handler:
    """The pages, the OpenAPI document and /healthz hold no data, so they are open to all.

    Every address is fixed, so a dictionary does for a router, at a fraction of the cost to each choice.
    """
    lanes = {"choices": Lane(threads=1), "reports": Lane(threads=2)}
    handlers = {route.path: (route.method, _call(route, follower, guard, lanes)) for route in ROUTES}
    files = {f"/static/{path.relative_to(_STATIC).as_posix()}": path for path in _STATIC.rglob("*.*")}
    for address, path in (files | {address: _STATIC / name for address, name in _PAGES.items()}).items():
        handlers[address] = "GET", _fixed(path.read_bytes(), _TYPES.get(path.suffix))
    handlers["/openapi.json"] = "GET", _fixed(msgspec.json.encode(openapi.document(ROUTES)), "application/json")

    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path not in handlers:
            return _refused(Refusal(404, "There is nothing at this address; /docs lists the calls."))
        method, handler = handlers[request.path]
        if request.method.replace("HEAD", "GET") != method:
            return _refused(Refusal(405, f"This address takes {method}, not {request.method}."), Allow=method)
        try:
            return await handler(request)
        except Refusal as refusal:
            return _refused(refusal)

    return handle


def _call(route: Route, follower: Follower, guard: Guard, lanes: Mapping[str, Lane]) -> Handler:
    decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(route.question)

    def answer(question: Any) -> bytes:
        try:
            return msgspec.json.encode(route.respond(follower, question))
        except PosterityError as error:
            raise impossible(error, question) from None

    async def handle(request: web.BaseRequest) -> web.Response:
        if route.guarded:
            guard.admit(request)
        content = await _body(request)
        try:
            question = route.question and decoder.decode(content)
        except (msgspec.DecodeError, RecursionError) as error:
            raise unreadable(error) from None
        except PosterityError as error:
            raise impossible(error, route.question) from None
        lane = lanes.get(route.lane(question))
        body = await lane.run(lambda: answer(question)) if lane else answer(question)
        return web.Response(body=body, headers=_JSON_HEADERS)

    return handle


def _fixed(body: bytes, content_type: str | None) -> Handler:
    async def handle(request: web.BaseRequest) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=_PAGE_HEADERS)

    return handle


async def _body(request: web.BaseRequest) -> bytearray:
    if request.headers.get("Expect", "").lower() == "100-continue":  # Or curl waits a second to send a large one.
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = bytearray()
    while len(body) <= LARGEST_BODY_BYTES and not request.content.at_eof():
        body += await request.content.readany()
    if len(body) > LARGEST_BODY_BYTES:
        raise Refusal(413, f"The body may have at most {LARGEST_BODY_BYTES:,} bytes.", "body")
    return body


def _refused(refusal: Refusal, **headers: str) -> web.Response:
    headers |= _JSON_HEADERS | _REFUSAL_HEADERS.get(refusal.status, {})
    return web.Response(status=refusal.status, body=msgspec.json.encode(refusal.problem), headers=headers)
