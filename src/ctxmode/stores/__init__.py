"""Where conversations are kept. Stores know nothing of scenes: they hold logs of opaque records."""

import os
import re

from ctxmode.errors import StoreError, missing_extra
from ctxmode.stores.base import Claimed, Conflict, Listing, Snapshot, Store, Stored, Version
from ctxmode.stores.memory import MemoryStore
from ctxmode.stores.sqlite import SQLiteStore

__all__ = [
    "Claimed",
    "Conflict",
    "Listing",
    "MemoryStore",
    "SQLiteStore",
    "Snapshot",
    "Store",
    "Stored",
    "Version",
    "open_store",
]

_CHOICES = 'Give a file path, ":memory:", or a redis://, rediss://, redis+cluster:// or postgresql:// URL.'
# A mistyped address must neither become a file's name nor be quoted back, since it may hold a password.
_ADDRESS = re.compile(r"://|^\s*(?:redis|postgres)[\w+]*:|\bpassword\s*=", re.IGNORECASE)


def open_store(target: str | os.PathLike[str] | Store, *, create: bool = True) -> Store:
    """The store for ":memory:", a SQLite file's path, or a Redis or PostgreSQL URL. A Store is returned as it is.

    With `create=False`, a SQLite file or PostgreSQL schema that has not been set up is refused.
    """
    if not isinstance(target, str | os.PathLike):
        if isinstance(target, Store):
            return target
        raise StoreError(f"A value of type {type(target).__name__} is not a store. {_CHOICES}")
    text = os.fsdecode(target)
    if not text.strip():
        raise StoreError(f"The store's name is empty. {_CHOICES}")
    if text == ":memory:":
        return MemoryStore()
    if _ADDRESS.search(text):
        return _connect(text.strip(), create)
    return SQLiteStore(text, create=create)


def _connect(url: str, create: bool) -> Store:
    match = re.match(r"([A-Za-z][\w+.-]{0,30})://", url)
    if match is None:
        raise StoreError(f"The store's address is not a well-formed URL. {_CHOICES}")
    scheme = match[1].lower()
    if scheme in ("redis", "rediss", "redis+cluster", "rediss+cluster"):
        try:
            from ctxmode.stores.redis import RedisStore
        except ImportError as error:
            raise StoreError(*missing_extra("The Redis store", "redis").args) from error
        return RedisStore(url)
    if scheme in ("postgres", "postgresql"):
        try:
            from ctxmode.stores.postgres import PostgresStore
        except ImportError as error:
            raise StoreError(*missing_extra("The PostgreSQL store", "postgres").args) from error
        return PostgresStore(url, create=create)
    raise StoreError(f'No store has the URL scheme "{scheme}". {_CHOICES}')
