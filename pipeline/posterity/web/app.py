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

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_STATIC = Path(__file__).with_name("static")
_PAGES = {"/": "index.html", "/docs": "reference.html"}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_JSON_HEADERS = {"Content-Type": "application/json", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def application(follower: Follower, guard: Guard) -> web.Application:
    """The pages, the OpenAPI document and /healthz hold no data, so they are open to all."""
    app = web.Application(client_max_size=LARGEST_BODY_BYTES, middlewares=[_refusals])
    lanes = {"choices": Lane(threads=1), "reports": Lane(threads=2)}
    for route in ROUTES:
        app.router.add_route(route.method, route.path, _call(route, follower, guard, lanes))
    files = {f"/static/{path.relative_to(_STATIC).as_posix()}": path for path in _STATIC.rglob("*.*")}
    for address, path in (files | {address: _STATIC / name for address, name in _PAGES.items()}).items():
        app.router.add_get(address, _fixed(path.read_bytes(), _TYPES.get(path.suffix)))
    app.router.add_get("/openapi.json", _fixed(msgspec.json.encode(openapi.document(ROUTES)), "application/json"))
    return app


def _call(route: Route, follower: Follower, guard: Guard, lanes: Mapping[str, Lane]) -> Handler:
    decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(route.question)

    def answer(question: Any) -> bytes:
        try:
            return msgspec.json.encode(route.respond(follower, question))
        except PosterityError as error:
            raise impossible(error, question) from None

    async def handle(request: web.Request) -> web.Response:
        if route.guarded:
            guard.admit(request)
        try:
            question = route.question and decoder.decode(await request.read())
        except (msgspec.DecodeError, RecursionError) as error:
            raise unreadable(error) from None
        except PosterityError as error:
            raise impossible(error, route.question) from None
        lane = lanes.get(route.lane(question))
        body = await lane.run(lambda: answer(question)) if lane else answer(question)
        return web.Response(body=body, headers=_JSON_HEADERS)

    return handle


def _fixed(body: bytes, content_type: str | None) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=_PAGE_HEADERS)

    return handle


@web.middleware
async def _refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Every refusal has one form, aiohttp's own included."""
    try:
        return await handler(request)
    except Refusal as error:
        refusal = error
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(error.status, {})
    except web.HTTPRequestEntityTooLarge:
        refusal, headers = Refusal(413, f"The body may have at most {LARGEST_BODY_BYTES:,} bytes.", "body"), {}
    except web.HTTPMethodNotAllowed as error:
        headers = {"Allow": error.headers["Allow"]}
        refusal = Refusal(405, f"This address takes {headers['Allow']}, not {request.method}.")
    except web.HTTPNotFound:
        refusal, headers = Refusal(404, "There is nothing at this address; /docs lists the calls."), {}
    return web.Response(
        status=refusal.status, body=msgspec.json.encode(refusal.problem), headers=_JSON_HEADERS | headers
    )
