"""How namespaces and session ids become a store's keys."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from ctxmode.stores import Listing, Store

GATEWAY = "gateway"  # a gateway's callers are in "<its namespace, or else this>-<caller>"
_CALLER = re.compile(r"(?:[0-9a-f]{32}|anonymous)/")


def session_prefix(namespace: str) -> str:
    """How the keys of a namespace's sessions begin."""
    return f"session/{quote(namespace, safe='')}/"


def tenant_listings(store: Store, namespace: str) -> Iterator[Listing]:
    """A namespace's sessions, and those of the callers of a gateway that runs in it."""
    yield from listings(store, session_prefix(namespace))
    callers = session_prefix(f"{namespace or GATEWAY}-").removesuffix("/")
    yield from (each for each in listings(store, callers) if _CALLER.match(each.key, len(callers)))


def listings(store: Store, prefix: str, after: str | None = None, page: int = 1000) -> Iterator[Listing]:
    """Every log with this prefix, read page by page."""
    while found := store.list(prefix, after, page):
        yield from found
        after = found[-1].key
