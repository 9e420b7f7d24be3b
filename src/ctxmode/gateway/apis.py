"""What differs between the two APIs that the gateway speaks."""

from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from ctxmode.clients import apis
from ctxmode.formats.shapes import Json

_KINDS = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 413: "request_too_large"}


class Refusal(Exception):
    """A request that ends in an error of the gateway's own. The message holds no conversation text or key."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"ctxmode: {message}")
        self.status = status
        self.kind = _KINDS.get(status, "invalid_request_error" if status < 500 else "api_error")


class Api(NamedTuple):
    version: str  # the part of a path that its SDK adds to the base URL
    path: str
    key_header: str
    key_format: str
    arguments: apis.Api
    error: Callable[[Refusal], Json]
    error_event: bytes


CHAT = Api(
    version="",
    path="/chat/completions",
    key_header="Authorization",
    key_format="Bearer {}",
    arguments=apis.CHAT,
    error=lambda error: {"error": {"message": str(error), "type": error.kind, "param": None, "code": None}},
    error_event=b"data: %s\n\n",
)
MESSAGES = Api(
    version="/v1",
    path="/messages",
    key_header="X-Api-Key",
    key_format="{}",
    arguments=apis.ANTHROPIC,
    error=lambda error: {"type": "error", "error": {"type": error.kind, "message": str(error)}},
    error_event=b"event: error\ndata: %s\n\n",
)


def api_of(request: web.Request) -> Api:
    """The API that a caller speaks. Where the path does not tell, Anthropic's clients name their version."""
    if request.path == "/v1/chat/completions":
        return CHAT
    return MESSAGES if request.path.startswith("/v1/messages") or "anthropic-version" in request.headers else CHAT
