"""Between the engine and a store: load, decide, commit against the expected version, and try again on a conflict."""

import random
import secrets
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Protocol, TypeVar

from cachetools import LRUCache

from ctxmode import forks
from ctxmode.engine.log.events import AnyEvent, Folded, Said
from ctxmode.engine.log.state import State
from ctxmode.errors import StoreError
from ctxmode.persistence.codec import Encoder
from ctxmode.persistence.head import Head, blank, loaded
from ctxmode.stores import Conflict, Store, Version

__all__ = ["Head", "Journal"]

CACHE_BYTES = 128 * 1024 * 1024

_PATIENCE = 60.0  # seconds of losing to other writers
_RACE = 0.05  # seconds; a cache that is stale so soon shows a race, not just a turn on another worker
_CONTENDED = 0.25  # seconds after a race in which a writer pauses first
_COURTESY = 0.01  # seconds, the longest pause
_TAIL = 32 * 1024  # bytes of records after which a snapshot is due; more where snapshots are large


class Decided(Protocol):
    """What the journal needs of a transaction."""

    events: list[AnyEvent]
    state: State
    rewound_to: State | None
    now: float


class Watcher(Protocol):
    """Is told before and after each change to a session that has a user."""

    def committing(self, log: str, before: Version, state: State, joins: bool) -> AbstractContextManager[None]: ...

    def deleting(self, log: str, version: Version, state: State) -> AbstractContextManager[None]: ...


Result = TypeVar("Result")
Tx = TypeVar("Tx", bound=Decided)


class Journal:
    """The sessions of one store, the recent ones cached. No lock is held while the engine or the store works."""

    def __init__(
        self, store: Store, clock: Callable[[], float], idle_ttl: float | None, cache_bytes: int = CACHE_BYTES
    ) -> None:
        self.store = store
        self.clock = clock
        self.watcher: Watcher | None = None
        self._idle_ttl = idle_ttl
        # One session that outgrows the cache still stays in it, or each of its turns would read its whole log.
        heaviest = cache_bytes * 3 // 4
        self._heads: LRUCache[str, Head] = LRUCache(cache_bytes, getsizeof=lambda head: min(head.weight(), heaviest))
        self._lock = threading.Lock()
        forks.guard(self, lambda journal: journal._lock)

    def read(self, key: str, look: Callable[[Head], Result]) -> Result:
        """Look at the session as the store has it now."""
        while True:
            head = self._refreshed(key, self._cached(key))
            try:
                return look(head)
            except Conflict:  # deleted while we read
                continue
            finally:
                self._remember(key, head)  # looking may have filled its archive

    def change(
        self,
        key: str,
        begin: Callable[[Head], Tx],
        decide: Callable[[Tx], Result],
        *,
        durable: bool = True,
        claim: str | None = None,
    ) -> Result:
        """Run ``decide(tx)`` on the newest state and commit its events, all or none. It may run many times."""
        started = time.monotonic()
        head = self._cached(key)
        contended = head is not None and started < head.contended
        if contended:
            time.sleep(random.uniform(0, _COURTESY))  # or the last winner, whose cache is current, would win for ever
        fresh = head is None or contended or self.is_idle(head.state.updated)
        if head is None or fresh:
            head = self._refreshed(key, head)
        losses = 0
        while time.monotonic() < started + _PATIENCE or not losses:
            try:
                tx = begin(head)
                result = self._decided(key, head, tx, decide, fresh)
                if tx.events:
                    with self.committing(key, head.version, tx.state, joins=head.state.user is None):
                        head = self._commit(key, head, tx, durable, claim)
                        self._remember(key, head)
                return result
            except Conflict:
                raced = fresh or self.clock() - head.state.updated < _RACE
            finally:
                self._remember(key, head)
            if fresh:  # the longer a writer has waited, the sooner it tries again
                losses += 1
                time.sleep(random.uniform(0, _COURTESY / losses**0.5))
            head = self._refreshed(key, head)
            fresh = True
            if raced:
                head = head._replace(contended=time.monotonic() + _CONTENDED)
        raise StoreError(f"Other writers kept changing this session for {_PATIENCE:.0f} s. Try again.")

    def peek(self, key: str) -> Head | None:
        """The session as the store has it now, even if it has expired."""
        head = loaded(self.store, key, self._cached(key))
        if head:
            self._remember(key, head)
        return head

    def readable(self, key: str) -> Head | None:
        """The same, or None if the log is damaged, which must not keep it from being erased."""
        with suppress(StoreError):
            return self.peek(key)
        return None

    def delete(self, key: str, expected: Version | None = None) -> bool:
        """Erase a session, and what it gave to its user's memory."""
        while True:
            head = self.readable(key)
            if head is None or head.state.user is None:
                return self.erase(key, expected)
            if expected not in (None, head.version):
                return False
            with self.deleting(key, head):
                if self.erase(key, head.version):
                    return True

    def committing(self, key: str, before: Version, state: State, *, joins: bool) -> AbstractContextManager[None]:
        """Every commit to a session is made within this."""
        if self.watcher is None or state.user is None:
            return nullcontext()
        return self.watcher.committing(key, before, state, joins)

    def deleting(self, key: str, head: Head | None) -> AbstractContextManager[None]:
        if self.watcher is None or head is None or head.state.user is None:
            return nullcontext()
        return self.watcher.deleting(key, head.version, head.state)

    def erase(self, key: str, expected: Version | None) -> bool:
        """Erase the log alone."""
        deleted = self.store.delete(key, expected)
        self._forget(key)
        return deleted

    def is_idle(self, updated: float) -> bool:
        """Whether a session last written at this time has expired."""
        return self._idle_ttl is not None and 0 < updated < self.clock() - self._idle_ttl

    def close(self) -> None:
        with self._lock:
            self._heads.clear()
        self.store.close()

    def _decided(self, key: str, head: Head, tx: Tx, decide: Callable[[Tx], Result], fresh: bool) -> Result:
        """A decision that commits nothing, or an error, stands only if it was made on the newest state."""
        try:
            result = decide(tx)
        except (Conflict, StoreError):
            raise
        except Exception:
            if fresh or self._is_current(key, head):
                raise
            raise Conflict from None
        if not (tx.events or fresh or self._is_current(key, head)):
            raise Conflict
        return result

    def _is_current(self, key: str, head: Head) -> bool:
        stored = self.store.load(key, head.version)
        return stored.version == head.version if stored else not head.version.length

    def _commit(self, key: str, head: Head, tx: Decided, durable: bool, claim: str | None) -> Head:
        encoder = Encoder(head.source.decoder.texts, head.version.length)
        records = list(map(encoder.record, tx.events))
        size = sum(map(len, records))
        state = _snapshot_due(head, tx, size)
        saved = encoder.snapshot(state) if state else None
        snapshot = saved.snapshot if saved else None
        self.store.commit(key, head.version, records, now=tx.now, snapshot=snapshot, claim=claim, durable=durable)
        version = head.version.after(records)
        if head.source.newest not in (head.version, version):  # another thread may have cached commits that were lost
            head = blank(self.store, key, version.epoch)
        texts = head.source.decoder.texts
        for text, place in encoder.added.items():
            texts.add(text, place)
        texts.size += sum(map(sys.getsizeof, encoder.copies))
        head = head.advanced(version, tx.state, records, tx.events)
        return head.with_snapshot(saved, 0 if state is tx.state else size) if saved else head

    def _refreshed(self, key: str, head: Head | None) -> Head:
        while head := loaded(self.store, key, head):
            if not self.is_idle(head.state.updated):
                return head
            self.delete(key, head.version)
        self._forget(key)
        return blank(self.store, key, secrets.token_hex(8))

    def _cached(self, key: str) -> Head | None:
        with self._lock:
            return self._heads.get(key)

    def _remember(self, key: str, head: Head) -> None:
        if head.version.length:
            with self._lock:
                self._heads[key] = head

    def _forget(self, key: str) -> None:
        with self._lock:
            self._heads.pop(key, None)


def _snapshot_due(head: Head, tx: Decided, size: int) -> State | None:
    """The state to save, if any: from before the newest question where it can be, so that a regenerate is quick."""
    due = max(_TAIL, min(8 * head.snapshot_bytes, 4 * _TAIL), head.snapshot_bytes)
    if size > due:
        return tx.state
    first = tx.events[0]
    opens_exchange = type(first) is Said and first.exchange == first.seq
    is_good_time = opens_exchange and Folded not in map(type, tx.events)  # a fold outdates it, and is work enough
    return tx.rewound_to or (head.state if head.tail_bytes > (due if is_good_time else 3 * due) else None)
