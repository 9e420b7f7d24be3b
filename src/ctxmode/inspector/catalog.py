"""The sessions of a store, in every namespace. It only ever lists and reads."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from itertools import islice
from typing import TypeVar
from urllib.parse import unquote

from ctxmode.errors import CtxmodeError
from ctxmode.inspector.history import History
from ctxmode.inspector.views import PAGE, Data
from ctxmode.persistence.namespaces import SESSIONS, names_in, past, prefixes, session_prefix
from ctxmode.persistence.pages import read_events
from ctxmode.stores import Conflict, Listing, Store, Version

Result = TypeVar("Result")

_CONFIG = "config/"
_NAMESPACES = 500  # looked through for one page
_BATCH = 5000  # records in one read
_CACHED_SESSIONS, _CACHED_RECORDS = 32, 400_000


class NotFound(CtxmodeError):
    """There is no such session or turn."""


class Catalog:
    """Keeps the histories last looked at, and brings one up to date before each look."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._cache: OrderedDict[str, tuple[threading.Lock, History]] = OrderedDict()
        self._lock = threading.Lock()

    def namespaces(self) -> list[str]:
        """Those with sessions or config versions."""
        names = {unquote(each.key.removeprefix(_CONFIG)) for each in self.store.list(_CONFIG, None, _NAMESPACES)}
        return sorted(names.union(names_in(prefix)[0] for prefix in islice(prefixes(self.store), _NAMESPACES)))

    def sessions(self, namespace: str | None, start: str, after: str | None) -> Data:
        """A page of the sessions whose ids begin with ``start``. ``next`` is the ``after`` of the page that follows."""
        found: list[Listing] = []
        everywhere = prefixes(self.store, after) if start else iter([SESSIONS])
        following = None
        for count, prefix in enumerate(everywhere if namespace is None else [session_prefix(namespace)], 1):
            found += self.store.list(prefix + start, after, PAGE + 1 - len(found))
            if len(found) > PAGE or count == _NAMESPACES:
                following = found[PAGE - 1].key if len(found) > PAGE else past(prefix)
                break
        rows = [
            dict(zip(("namespace", "id"), names_in(each.key), strict=True))
            | {"updated": each.updated, "records": each.version.length}
            for each in found[:PAGE]
        ]
        return {"sessions": rows, "next": following}

    def look(self, namespace: str, id: str, look: Callable[[History], Result]) -> Result:
        """Run ``look`` on a session as the store has it now."""
        key = session_prefix(namespace) + id
        while version := self._version(key):
            lock, history = self._history(key, version)
            with lock:
                if len(history.events) > version.length and self._version(key) == version:  # the store lost commits
                    self._forget(key)
                    continue
                try:
                    history.feed(read_events(self.store, key, version, len(history.events), _BATCH))
                except Conflict:  # deleted meanwhile
                    continue
                return look(history)
        self._forget(key)
        raise NotFound("The store has no such session. It may have been deleted; check its id and namespace.")

    def _version(self, key: str) -> Version | None:
        return next((each.version for each in self.store.list(key, None, 1) if each.key == key), None)

    def _forget(self, key: str) -> None:
        with self._lock:
            self._cache.pop(key, None)

    def _history(self, key: str, version: Version) -> tuple[threading.Lock, History]:
        with self._lock:
            entry = self._cache.pop(key, None)
            if entry is None or entry[1].epoch != version.epoch:
                entry = threading.Lock(), History(version.epoch)
            while self._cache and (
                len(self._cache) >= _CACHED_SESSIONS
                or version.length + sum(len(each.events) for _, each in self._cache.values()) > _CACHED_RECORDS
            ):
                self._cache.popitem(last=False)
            self._cache[key] = entry
            return entry
