"""The default store: logs as rows of one SQLite file."""

import os
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from sqlite3 import Connection

from ctxmode.errors import StoreError
from ctxmode.stores import sqlite_blocks as blocks
from ctxmode.stores.base import Claimed, Conflict, Listing, Snapshot, Stored, Version
from ctxmode.stores.common import TIMEOUT, check_commit, decode, digest, encode_key, key_range, resumes
from ctxmode.stores.sqlite_file import Busy, SQLiteFile

# Log n keeps its records end to end in block stream n, and its snapshot in stream -n. A record's id is
# n * 2**32 + its position, and `stop` is where it ends in the stream. The last record gives the log's length, time
# and checksum.
_SCHEMA_1 = (
    "CREATE TABLE logs (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, epoch TEXT NOT NULL)",
    "CREATE TABLE records (id INTEGER PRIMARY KEY, stop INTEGER NOT NULL, time REAL NOT NULL)",
    "CREATE TABLE snapshots (log INTEGER PRIMARY KEY, position INTEGER NOT NULL, size INTEGER NOT NULL)",
    "CREATE TABLE claims (log INTEGER, digest BLOB, PRIMARY KEY (log, digest)) WITHOUT ROWID",
    blocks.TABLE,
)
_SCHEMA_2 = ("ALTER TABLE records ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0",)
_LOGS = "logs CROSS JOIN records ON records.id = (SELECT max(id) FROM records WHERE id < (logs.id + 1) << 32)"
_VERSION = "epoch, (records.id & 0xFFFFFFFF) + 1, checksum"
_FIND = f"SELECT logs.id, {_VERSION}, stop FROM {_LOGS} WHERE key = ?"
_EDGES = "SELECT stop FROM records WHERE id >= ? AND id < ? ORDER BY id"
_LIST = f"SELECT key, {_VERSION}, time FROM {_LOGS} WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"


def _find(db: Connection, key: bytes) -> tuple[int, Version | None, int]:
    """A log's id, version and size in bytes."""
    row = db.execute(_FIND, (key,)).fetchone()
    return (row[0], Version(*row[1:4]), row[4]) if row else (0, None, 0)


def _records(db: Connection, log: int, start: int, stop: int) -> list[bytes]:
    if start >= stop:
        return []
    ids = (log << 32) + start - 1, (log << 32) + stop
    edges = list(chain.from_iterable(db.execute(_EDGES, ids)))
    if len(edges) != stop - start + bool(start):
        raise blocks.Damaged
    first = edges.pop(0) if start else 0
    data = blocks.read(db, log, first, edges[-1])
    return [data[left - first : right - first] for left, right in pairwise([first, *edges])]


def _erase(db: Connection, log: int) -> None:
    blocks.erase(db, log)
    blocks.erase(db, -log)
    db.execute("DELETE FROM records WHERE id >= ? AND id < ?", (log << 32, (log + 1) << 32))
    db.execute("DELETE FROM snapshots WHERE log = ?", (log,))
    db.execute("DELETE FROM claims WHERE log = ?", (log,))
    db.execute("DELETE FROM logs WHERE id = ?", (log,))


def _empty_wal(db: Connection) -> None:
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise Busy


class SQLiteStore:
    """Serves any number of threads and processes on one machine. `timeout` bounds the wait for a lock, in seconds."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = True, timeout: float = TIMEOUT) -> None:
        self._file = SQLiteFile(path, [_SCHEMA_1, _SCHEMA_2], create=create, timeout=timeout)

    def load(self, key: str, since: Version | None = None) -> Stored | None:
        def work(db: Connection) -> Stored | None:
            log, version, _ = _find(db, encode_key(key))
            if version is None:
                return None
            row = db.execute("SELECT position, size FROM snapshots WHERE log = ?", (log,)).fetchone()
            start = row[0] if row else 0
            snapshot = None
            if since and resumes(since, version, start):
                start = since.length
            elif row:
                snapshot = Snapshot(start, blocks.read(db, -log, 0, row[1]))
            return Stored(version, snapshot, _records(db, log, start, version.length))

        return self._file.run(work, "BEGIN")

    def read(self, key: str, epoch: str, start: int, stop: int) -> list[bytes]:
        def work(db: Connection) -> list[bytes]:
            log, version, _ = _find(db, encode_key(key))
            if version is None or version.epoch != epoch:
                raise Conflict
            return _records(db, log, start, min(stop, version.length))

        return self._file.run(work, "BEGIN")

    def commit(
        self,
        key: str,
        expected: Version,
        records: Sequence[bytes],
        *,
        now: float,
        snapshot: Snapshot | None = None,
        claim: str | None = None,
        durable: bool = True,
        claims: Sequence[str] = (),
        replaces: str | None = None,
    ) -> None:
        check_commit(expected, records, claim)
        name = encode_key(key)
        checksum = expected.after(records).checksum

        def work(db: Connection) -> None:
            log, version, size = _find(db, name)
            if version and version.epoch == replaces:
                _erase(db, log)
                version = None
                size = 0
            if version is None and expected.length == 0:
                log = db.execute("INSERT INTO logs VALUES (NULL, ?, ?)", (name, expected.epoch)).lastrowid or 0
                db.executemany("INSERT INTO claims VALUES (?, ?)", ((log, digest(each)) for each in claims))
            elif version != expected:
                raise Conflict
            if claim is not None:
                added = db.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", (log, digest(claim)))
                if not added.rowcount:
                    raise Claimed
            first = (log << 32) + expected.length
            blocks.append(db, log, size, b"".join(records))
            stops = enumerate(accumulate(map(len, records)), first)
            blocks.insert(db, "records", ((number, size + stop, now, checksum) for number, stop in stops))
            if not records:
                db.execute("UPDATE records SET time = ? WHERE id = ?", (now, first - 1))
            if snapshot:
                blocks.erase(db, -log)
                blocks.append(db, -log, 0, snapshot.body)
                db.execute("REPLACE INTO snapshots VALUES (?, ?, ?)", (log, snapshot.position, len(snapshot.body)))

        self._file.run(work, "BEGIN IMMEDIATE", durable=durable)
        if replaces is not None:
            self._scrub("The session is stored, but the text that it replaced stays until you replace it again.")

    def delete(self, key: str, expected: Version | None = None) -> bool:
        deleted = self._remove(key, expected, durable=True)
        if deleted or expected is None:  # also when it is absent, so that repeating a failed delete finishes it
            self._scrub("The session is gone, but its text stays until you delete it again.")
        return deleted

    def discard(self, key: str) -> None:
        """Delete a cache. It waits for neither the disk nor a reader, so its bytes may stay until the next `delete`."""
        self._remove(key, None, durable=False)

    def _remove(self, key: str, expected: Version | None, *, durable: bool) -> bool:
        def work(db: Connection) -> bool:
            log, version, _ = _find(db, encode_key(key))
            if version is None or expected not in (None, version):
                return False
            _erase(db, log)
            return True

        return self._file.run(work, "BEGIN IMMEDIATE", durable=durable)

    def _scrub(self, otherwise: str) -> None:
        try:
            self._file.run(_empty_wal)
        except StoreError as error:
            raise StoreError(f"{otherwise} {error}") from None

    def list(self, prefix: str, after: str | None, limit: int) -> list[Listing]:
        rows = self._file.run(lambda db: db.execute(_LIST, (*key_range(prefix, after), max(limit, 0))).fetchall())
        return [Listing(decode(key), Version(*version), time) for key, *version, time in rows]

    def close(self) -> None:
        self._file.close()
