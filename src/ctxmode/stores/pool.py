"""A small pool of server connections, with no thread of its own, so that a fork leaves nothing half alive."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

from ctxmode.errors import StoreError
from ctxmode.stores.common import closed


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)
T = TypeVar("T")


class Pool(Generic[C]):
    """Up to `size` connections, opened on demand and lent in order of arrival."""

    def __init__(self, connect: Callable[[], C], size: int) -> None:
        self._connect = connect
        self._size = size
        self._closed = False
        self._start()

    def _start(self) -> None:
        self._idle: deque[C] = deque()
        self._free = threading.Semaphore(self._size)
        self._queue = threading.Lock()  # a semaphore alone lets a returning thread overtake the waiting ones for ever
        self._pid = os.getpid()

    def _leave_parent(self) -> None:
        if self._pid != os.getpid():
            self._start()  # the parent's connections are dropped, since closing them would hang up on it too

    def run(self, work: Callable[[C], T], deadline: float) -> T:
        """Do `work` on a connection that is free by `deadline`. If it raises, the connection is closed."""
        self._leave_parent()
        if self._closed:
            raise closed()
        free = self._reserve(deadline)
        try:
            connection = self._pop() or self._connect()
            try:
                result = work(connection)
            except BaseException:
                connection.close()
                raise
            self._idle.append(connection)
            if self._closed:
                self.drain()
            return result
        finally:
            free.release()

    def _reserve(self, deadline: float) -> threading.Semaphore:
        queue, free = self._queue, self._free
        if queue.acquire(timeout=max(deadline - time.monotonic(), 0)):
            try:
                if free.acquire(timeout=max(deadline - time.monotonic(), 0)):
                    return free
            finally:
                queue.release()
        raise StoreError(
            f"All {self._size} connections to the store stayed busy. Check the server, or raise pool_size in its URL."
        )

    def _pop(self) -> C | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def drain(self) -> None:
        """Close the idle connections."""
        self._leave_parent()
        while connection := self._pop():
            connection.close()

    def close(self) -> None:
        self._closed = True
        self.drain()
