"""Carries open stores across `fork`, which copies connections and locks but not the threads that hold them."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

lock = threading.RLock()
"""Held throughout a fork."""

_guards: weakref.WeakKeyDictionary[Any, Callable[[Any], AbstractContextManager[object]]] = weakref.WeakKeyDictionary()
_entered = ExitStack()


def guard(owner: object, around: Callable[[Any], AbstractContextManager[object]]) -> None:
    """While `owner` lives, enter `around(owner)` before each fork and leave it in both processes."""
    with lock:
        _guards[owner] = around


def _before() -> None:
    lock.acquire()
    for owner, around in list(_guards.items()):
        _entered.enter_context(around(owner))


def _after() -> None:
    try:
        _entered.close()
    finally:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after)
