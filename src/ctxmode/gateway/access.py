"""Who may use the gateway, and whose sessions they get."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Iterable

from aiohttp import web

from ctxmode.gateway.apis import Refusal

CREDENTIAL = re.compile(r"(authorization|api[-_]?key|subscription-key|token|^key)$", re.IGNORECASE)
"""The names of headers and query parameters that may hold a key."""

_BEARER = re.compile(r"^bearer(\s+|$)", re.IGNORECASE)
_WEB_ORIGIN = re.compile(r"https?:|null$", re.IGNORECASE)  # desktop apps have schemes of their own
_LOCAL_HOST = re.compile(r"(localhost|host\.docker\.internal|[\d.]+|\[[\da-f:]+\])(:\d+)?", re.IGNORECASE)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


class Access:
    """With ``tokens``, a caller's API key must be one of them. Without, anyone but a web page gets in.

    ``host`` is the address that the gateway listens on.
    """

    def __init__(self, tokens: Iterable[str] = (), host: str = "127.0.0.1") -> None:
        self.tokens, self.loopback = [_digest(token) for token in tokens], is_loopback(host)

    def admit(self, request: web.Request) -> str:
        """A name for the caller that does not reveal its key: 32 digits of the key's SHA-256, or ``anonymous``."""
        fields = (*request.headers.items(), *request.query.items())
        keys = sorted({_BEARER.sub("", value).strip() for name, value in fields if CREDENTIAL.search(name)} - {""})
        if not self.tokens:
            self._refuse_pages(request)
        elif not any(hmac.compare_digest(key, token) for key in map(_digest, keys) for token in self.tokens):
            raise Refusal(401, "The API key is missing or wrong. Use the gateway's token as the API key.")
        return _digest("\n".join(keys))[:32] if keys else "anonymous"

    def _refuse_pages(self, request: web.Request) -> None:
        """A page's script shows in Origin, its images and links in Sec-Fetch-*, and a rebound DNS name in Host."""
        header = request.headers.get
        embedded = header("Sec-Fetch-Mode", "cors") != "cors" and header("Sec-Fetch-Site") != "none"
        if embedded or _WEB_ORIGIN.match(header("Origin", "")):
            raise Refusal(403, "This request comes from a web page. Set CTXMODE_TOKEN, and use it as the API key.")
        if self.loopback and not _LOCAL_HOST.fullmatch(header("Host", "localhost")):
            raise Refusal(403, "The Host header does not name this machine. Use localhost, or set CTXMODE_TOKEN.")
