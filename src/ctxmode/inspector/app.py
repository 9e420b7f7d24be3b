"""The routes, and who may use them."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ctxmode.api.versions import Versions
from ctxmode.errors import CtxmodeError, StoreError
from ctxmode.gateway.access import Access, is_loopback
from ctxmode.gateway.apis import Refusal
from ctxmode.inspector import views
from ctxmode.inspector.catalog import Catalog, NotFound
from ctxmode.inspector.history import Entry, History
from ctxmode.inspector.trace import Trace
from ctxmode.outcomes import report
from ctxmode.stores import Store

Query = Mapping[str, str]
logger = logging.getLogger("ctxmode.inspector")

TOKEN_VARIABLE = "CTXMODE_UI_TOKEN"  # not the gateway's: its callers must not read each other's sessions
_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PHRASE = 500  # characters
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(
    store: Store, *, host: str = "127.0.0.1", token: str = "", namespace: str | None = None
) -> web.Application:
    """The inspector as an aiohttp application that will listen on ``host``. With a ``namespace``, it shows no other."""
    if not token and not is_loopback(host):
        raise CtxmodeError(
            "Anyone who can reach this address could read every conversation. "
            f"Set {TOKEN_VARIABLE} to a long random text, or leave out --host."
        )
    catalog = Catalog(store)

    def within(query: Query) -> str:
        return query.get("ns", "") if namespace is None else namespace

    def of_session(answer: Callable[[History, Query], object]) -> Callable[[Query], object]:
        return lambda query: catalog.look(within(query), query.get("session", ""), lambda found: answer(found, query))

    answers: dict[str, Callable[[Query], object]] = {
        "namespaces": lambda query: catalog.namespaces() if namespace is None else [namespace],
        "sessions": lambda query: catalog.sessions(
            query.get("ns") if namespace is None else namespace, query.get("find", ""), query.get("after")
        ),
        "versions": lambda query: _versions(store, within(query), query.get("model")),
        "session": of_session(lambda history, query: views.overview(history)),
        "turns": of_session(_page),
        "turn": of_session(lambda history, query: views.detail(history, _turn(history, query))),
        "pins": of_session(lambda history, query: views.pins(history, _number(query, "page", 0))),
        "trace": of_session(_trace),
    }
    app = web.Application(middlewares=[_respond, _guard(token)])
    app.add_routes(web.get(f"/api/{name}", _json(answer)) for name, answer in answers.items())
    files = (file for file in _STATIC.iterdir() if file.suffix in _TYPES)
    app.add_routes(web.get(f"/{file.name.removesuffix('index.html')}", _file(file)) for file in files)
    return app


def _number(query: Query, name: str, default: int) -> int:
    text = query.get(name, str(default))
    if not text.isdecimal() or len(text) > 12:
        raise CtxmodeError(f"The {name} must be a whole number. Check the address.")
    return int(text)


def _turn(history: History, query: Query) -> Entry:
    number = _number(query, "turn", len(history.turns))
    if not 1 <= number <= len(history.turns):
        raise NotFound(f"This session has {len(history.turns):,} turns, and no turn {number}. Check the address.")
    return history.turns[number - 1]


def _page(history: History, query: Query) -> object:
    """The turns that lead up to one."""
    stop = _turn(history, query).number
    return views.rows(history, history.turns[max(stop - views.PAGE, 0) : stop])


def _trace(history: History, query: Query) -> object:
    phrase = query.get("q", "").strip()
    if not 0 < len(phrase) <= _PHRASE:
        raise CtxmodeError(f"Give a phrase of 1 to {_PHRASE} characters.")
    return Trace(history, _turn(history, query), phrase).data()


def _versions(store: Store, namespace: str, model: str | None) -> object:
    """What was done, each push with what it changed in the version then in force, and the results."""
    versions, log = Versions(store, namespace), []
    current: int | None = None
    for entry in versions.log():
        diff = versions.diff(current, entry.version) if entry.action == "push" and current and entry.version else None
        shown = {
            name: getattr(entry, name) for name in ("action", "at", "version", "current", "canary", "share", "note")
        }
        log.append(shown | {"diff": diff})
        current = entry.current
    return {"log": log, "report": report(store, namespace, model=model)}


def _json(answer: Callable[[Query], object]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        body = await asyncio.to_thread(lambda: msgspec.json.encode(answer(request.query)))
        return web.Response(body=body, content_type="application/json")

    return handle


def _file(path: Path) -> Handler:
    body = path.read_bytes()

    async def handle(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return handle


def _guard(token: str) -> Middleware:
    """The page's own files hold no data and need no token. A token also lets a proxy put its own name in Host."""
    access = Access([token])

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not token and not _names_loopback(request):
            raise Refusal(403, f"The Host header does not name this machine. Use localhost, or set {TOKEN_VARIABLE}.")
        if request.path.startswith("/api/"):
            if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
                raise Refusal(403, "This request comes from another site. Open the inspector itself.")
            try:
                if token:
                    access.admit(request)
            except Refusal:
                raise Refusal(401, f"The token is missing or wrong. Give the value of {TOKEN_VARIABLE}.") from None
        return await handler(request)

    return guard


def _names_loopback(request: web.Request) -> bool:
    try:
        return is_loopback(request.url.host or "")
    except ValueError:
        return False


@web.middleware
async def _respond(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Every error becomes JSON, and every response gets the headers that keep text as text."""
    try:
        response = await handler(request)
    except Exception as error:
        status, text = _explained(error)
        response = web.json_response({"error": text}, status=status)
    response.headers.update(_HEADERS)
    return response


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, Refusal):
        return error.status, str(error).removeprefix("ctxmode: ")
    if isinstance(error, web.HTTPException):
        return error.status, "There is no such page. The inspector answers only GET, and starts at /."
    if isinstance(error, CtxmodeError):
        return 404 if isinstance(error, NotFound) else 503 if isinstance(error, StoreError) else 400, str(error)
    # The error's own message could quote a conversation.
    logger.error("Unexpected %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return 500, "The inspector failed. Its terminal says where."
