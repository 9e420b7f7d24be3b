"""``ctxmode serve``: an HTTP gateway between a chat client and its provider. It holds no context logic."""

from ctxmode.errors import missing_extra

try:
    from ctxmode.gateway.access import Access
    from ctxmode.gateway.app import make_app
    from ctxmode.gateway.server import serve
    from ctxmode.gateway.upstream import Upstream
except ModuleNotFoundError as error:
    raise missing_extra("The gateway", "gateway") from error

__all__ = ["Access", "Upstream", "make_app", "serve"]
