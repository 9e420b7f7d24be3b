"""``ctxmode ui``: a read-only web view of a store. It replays logs, so it needs no settings."""

from ctxmode.errors import missing_extra

try:
    from ctxmode.inspector.app import make_app
except ModuleNotFoundError as error:
    raise missing_extra("The inspector", "gateway") from error

__all__ = ["make_app"]
