"""Byte streams in SQLite that can really be erased.

When SQLite moves rows between pages it can leave old copies in the unused part of a page, even with
`secure_delete`, and these outlive the row. So text is kept only in blocks that fill a page each: such a page has no
unused part, and is zeroed when its block goes.
"""

from collections.abc import Iterable
from itertools import chain, islice
from sqlite3 import Connection

PAGE = 1024
BLOCK = PAGE - 40  # the most that SQLite keeps on the page itself
_AT_ONCE = 48  # rows

# A block's id is its stream * 2**32 + its number in the stream.
TABLE = "CREATE TABLE blocks (id INTEGER PRIMARY KEY, data BLOB NOT NULL)"
_FILL = "UPDATE blocks SET data = CAST(substr(data, 1, ?) || ? AS BLOB) WHERE id = ?"


class Damaged(Exception):
    """Rows that must exist are missing."""


def append(db: Connection, stream: int, size: int, data: bytes) -> None:
    """Add `data` to a stream that now has `size` bytes."""
    block, used = divmod((stream << 32) * BLOCK + size, BLOCK)
    if used:
        if not db.execute(_FILL, (used, data[: BLOCK - used].ljust(BLOCK - used, b"\0"), block)).rowcount:
            raise Damaged
        block += 1
        data = data[BLOCK - used :]
    if data:
        pieces = (data[at : at + BLOCK].ljust(BLOCK, b"\0") for at in range(0, len(data), BLOCK))
        insert(db, "blocks", enumerate(pieces, block))


def insert(db: Connection, table: str, rows: Iterable[tuple[object, ...]]) -> None:
    """Many rows to a statement. After each one this thread may wait for the interpreter, while it holds the file."""
    waiting = iter(rows)
    while batch := list(islice(waiting, _AT_ONCE)):
        row = f"({','.join('?' * len(batch[0]))})"
        db.execute(f"INSERT INTO {table} VALUES {','.join([row] * len(batch))}", list(chain.from_iterable(batch)))


def read(db: Connection, stream: int, start: int, stop: int) -> bytes:
    """Bytes `start` to `stop - 1` of a stream."""
    first, skip = divmod((stream << 32) * BLOCK + start, BLOCK)
    last = (stream << 32) + (stop - 1) // BLOCK
    rows = db.execute("SELECT data FROM blocks WHERE id BETWEEN ? AND ? ORDER BY id", (first, last))
    found = b"".join(chain.from_iterable(rows))[skip : skip + stop - start]
    if len(found) != stop - start:
        raise Damaged
    return found


def erase(db: Connection, stream: int) -> None:
    db.execute("DELETE FROM blocks WHERE id >= ? AND id < ?", (stream << 32, (stream + 1) << 32))
