"""The provider's side: what is sent to it, and how its answer is read."""

import json
import re
import urllib.request
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress

import aiohttp
import msgspec
from aiohttp import web
from yarl import URL

from ctxmode.errors import CtxmodeError
from ctxmode.formats import is_overflow
from ctxmode.formats.shapes import Json
from ctxmode.gateway.access import CREDENTIAL, is_loopback
from ctxmode.gateway.apis import Api, Refusal

_CONNECT = 10  # seconds
_ONE_HOP = "connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|content-(length|encoding)|x-ctxmode-.*"
_NOT_SENT = re.compile(
    f"{_ONE_HOP}|host|expect|accept-encoding|content-type|cookie|origin|sec-.*|x-session-id", re.IGNORECASE
)
_NOT_RETURNED = re.compile(
    f"{_ONE_HOP}|date|server|set-cookie|access-control-.*|alt-svc|strict-transport-security", re.IGNORECASE
)
_BLANK_LINES = (b"\n\n", b"\r\n\r\n")


def objects(texts: list[bytes]) -> list[Json]:
    """Those of the texts that are JSON objects. Half an emoji passes, since the next event may hold the rest."""
    found = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            found.append(json.loads(text))
    return [value for value in found if isinstance(value, dict)]


def data_of(events: bytes) -> list[bytes]:
    """The data lines of server-sent events. Both APIs put a whole JSON value on each."""
    return [line[5:].strip() for line in events.splitlines() if line.startswith(b"data:")]


@contextmanager
def _reaching() -> Iterator[None]:
    """aiohttp's messages may quote the URL and the headers, so only the kind of error is passed on."""
    try:
        yield
    except TimeoutError:
        raise Refusal(504, "The upstream did not answer in time. Try again, or raise --timeout.") from None
    except aiohttp.ClientError as error:
        cause = type(error).__name__
        raise Refusal(502, f"The connection to the upstream failed ({cause}). Try again, or check it.") from None


class Answer:
    """A provider's response, of which ``start`` has been read: the whole body, or a stream's first events."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.status, self.start = response.status, b""
        self.streams = response.ok and response.content_type == "text/event-stream"
        self.headers = [(name, value) for name, value in response.headers.items() if not _NOT_RETURNED.fullmatch(name)]
        self._content, self._pending = response.content, bytearray()

    @property
    def overflowed(self) -> bool:
        if self.status >= 400:
            return is_overflow(self.status, self.start)
        events = objects(data_of(self.start) if self.streams else [self.start]) if b'"error"' in self.start else []
        return any(is_overflow(None, event.get("error")) for event in events)

    async def read(self) -> bytes:
        """The body, or the next whole events as soon as there is one. Empty at the end."""
        pending, end = self._pending, 0
        with _reaching():
            if not self.streams:
                return await self._content.read()
            while not end and (data := await self._content.readany()):
                searched = max(len(pending) - 3, 0)
                pending += data
                end = max(at + len(gap) if (at := pending.rfind(gap, searched)) >= 0 else 0 for gap in _BLANK_LINES)
        events = bytes(pending[: end or None])
        del pending[: len(events)]
        return events


class Upstream:
    """A provider, by the base URL that its SDK takes. With a ``key``, callers' own keys are not sent to it.

    ``timeout`` is the longest silence, in seconds.
    """

    def __init__(self, url: str, key: str | None = None, timeout: float = 600) -> None:
        try:
            self._url = URL(url.strip())
        except ValueError:
            self._url = URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise CtxmodeError("The upstream is not an http(s) URL. Give a base URL such as https://api.openai.com/v1.")
        if self._url.user or self._url.password or any(map(CREDENTIAL.search, self._url.query)):
            raise CtxmodeError("The upstream's URL holds a key. Put the key in CTXMODE_UPSTREAM_KEY instead.")
        if key and not (key.isascii() and key.isprintable()):
            raise CtxmodeError("The upstream key holds a character that no key has. Copy it again.")
        direct = is_loopback(self._url.host) or urllib.request.proxy_bypass(self._url.host)
        proxy = None if direct else urllib.request.getproxies().get(self._url.scheme)
        self.key, self.timeout, self._proxy = key, timeout, proxy

    async def connected(self, app: web.Application) -> AsyncIterator[None]:
        """Hold a pool of connections for the life of the application. Callers share it, so it keeps no cookies."""
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(connect=min(_CONNECT, self.timeout), sock_read=self.timeout),
            proxy=self._proxy,
        ) as self._client:
            yield

    @asynccontextmanager
    async def ask(
        self, request: web.Request, api: Api, path: str, body: Json | None, *, with_keys: bool
    ) -> AsyncIterator[Answer]:
        """Send a caller's request on with another body. Leaving the block early hangs up, which stops the model."""

        def passed(fields: Mapping[str, str]) -> list[tuple[str, str]]:
            keeps = with_keys and not self.key
            return [(name, value) for name, value in fields.items() if keeps or not CREDENTIAL.search(name)]

        headers = [field for field in passed(request.headers) if not _NOT_SENT.fullmatch(field[0])]
        if self.key:
            headers.append((api.key_header, api.key_format.format(self.key)))
        if body is not None:
            headers.append(("Content-Type", "application/json"))
        data = None if body is None else msgspec.json.encode(body)
        base = self._url.raw_path.rstrip("/").removesuffix(api.version) + api.version
        url = self._url.with_path(base + path, encoded=True).with_query(passed(request.query))
        with _reaching():
            response = await self._client.request(
                request.method, url.update_query(self._url.query), headers=headers, data=data, allow_redirects=False
            )
        async with response:
            if 300 <= response.status < 400 and "Location" in response.headers:  # a key would follow it
                raise Refusal(502, "The upstream answered with a redirect. Give --upstream the final address.")
            answer = Answer(response)
            answer.start = await answer.read()
            if self.key and answer.status in (401, 403):  # some providers quote the key that they refuse
                answer.start = answer.start.replace(self.key.encode(), b"***")
            yield answer
