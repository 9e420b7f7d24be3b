"""Logs in PostgreSQL. Each operation is one statement, so it is atomic, consistent and one round trip."""

import math
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from ctxmode.errors import StoreError
from ctxmode.stores.address import Address, malformed
from ctxmode.stores.base import Listing, Snapshot, Stored, Version
from ctxmode.stores.common import check_schema, decode
from ctxmode.stores.remote import UNREACHABLE, Fault, Outcome, RemoteStore, Write

SCHEMA = 1

_TABLES = f"""
SELECT pg_advisory_xact_lock({int.from_bytes(b"ctxmode")});
CREATE TABLE IF NOT EXISTS ctxmode_logs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key bytea NOT NULL UNIQUE,
    epoch text NOT NULL, length bigint NOT NULL, updated float8 NOT NULL) WITH (fillfactor = 80);
CREATE TABLE IF NOT EXISTS ctxmode_records (
    log bigint REFERENCES ctxmode_logs ON DELETE CASCADE, position bigint, body bytea NOT NULL,
    PRIMARY KEY (log, position));
CREATE TABLE IF NOT EXISTS ctxmode_snapshots (
    log bigint PRIMARY KEY REFERENCES ctxmode_logs ON DELETE CASCADE, position bigint NOT NULL, body bytea NOT NULL);
CREATE TABLE IF NOT EXISTS ctxmode_claims (
    log bigint REFERENCES ctxmode_logs ON DELETE CASCADE, digest bytea, PRIMARY KEY (log, digest));
CREATE TABLE IF NOT EXISTS ctxmode_schema AS SELECT {SCHEMA} AS version;
"""
# A plan made while the tables were small must not go on scanning them.
_SETTINGS = """
SET statement_timeout = {milliseconds}; SET enable_seqscan = off; SET jit = off;
SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
"""
_LOAD = """
SELECT epoch, length, s.position, CASE WHEN NOT resumes THEN s.body END, ARRAY(
    SELECT r.body FROM ctxmode_records r
    WHERE r.log = id AND r.position >= CASE WHEN resumes THEN %(length)s ELSE coalesce(s.position, 0) END
    ORDER BY r.position)
FROM ctxmode_logs LEFT JOIN ctxmode_snapshots s ON s.log = id,
    LATERAL (SELECT epoch = %(epoch)s AND %(length)s BETWEEN coalesce(s.position, 0) AND length AS resumes) AS reader
WHERE key = %(key)b
"""
_READ = """
SELECT epoch, ARRAY(
    SELECT body FROM ctxmode_records WHERE log = id AND position >= %s AND position < %s ORDER BY position)
FROM ctxmode_logs WHERE key = %b
"""
# A commit is put together from the parts that it needs. `head` has a row only if the version was the expected one.
_CREATE = """WITH head AS (
    INSERT INTO ctxmode_logs (key, epoch, length, updated) VALUES (%(key)b, %(epoch)s, %(stop)s, %(now)s)
    ON CONFLICT DO NOTHING RETURNING id)"""
_ADVANCE = """WITH head AS (
    UPDATE ctxmode_logs SET length = %(stop)s, updated = %(now)s
    WHERE key = %(key)b AND epoch = %(epoch)s AND length = %(start)s RETURNING id)"""
_APPEND = """, appended AS (
    INSERT INTO ctxmode_records SELECT id, %(start)s + n - 1, body
    FROM head, unnest(%(records)b::bytea[]) WITH ORDINALITY AS given (body, n))"""
_CLAIM = ", claimed AS (INSERT INTO ctxmode_claims SELECT id, %(claim)b FROM head)"
_SNAPSHOT = """, saved AS (
    INSERT INTO ctxmode_snapshots SELECT id, %(position)s, %(body)b FROM head
    ON CONFLICT (log) DO UPDATE SET position = excluded.position, body = excluded.body)"""
_WAIT = " SELECT FROM head"
_DO_NOT_WAIT = " SELECT set_config('synchronous_commit', 'off', true) FROM head"
_DELETE = "DELETE FROM ctxmode_logs WHERE key = %b AND epoch = %s AND length = coalesce(%s, length)"
_LIST = "SELECT key, epoch, length, updated FROM ctxmode_logs WHERE key >= %b AND key < %b ORDER BY key LIMIT %s"


class _Connection(psycopg.Connection[tuple[Any, ...]]):
    """Gives up on a server that has fallen silent, which libpq would wait for without end."""

    patience = math.inf

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            wanted, heard = next(steps), time.monotonic()
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.patience:
                    raise psycopg.OperationalError("the server did not answer in time")
                wanted = steps.send(ready)
        except StopIteration as finished:
            return finished.value


class PostgresStore(RemoteStore[_Connection]):
    """For postgresql:// and postgres:// URLs. Its tables, named ctxmode_*, go into the connection's default schema.

    Every commit waits for the server's disk, since one that does not is lost if the server's process is killed.
    `async_commit=on` in the URL accepts that for commits that are not `durable`.
    """

    def __init__(self, url: str, *, create: bool = True) -> None:
        address, self._create = Address(url), create
        self._async_commit = address.take("async_commit", "off") == "on"
        super().__init__(address)

    def _options(self) -> dict[str, Any]:
        defaults = {"connect_timeout": max(int(self._patience), 1), "fallback_application_name": "ctxmode"}
        with suppress(psycopg.ProgrammingError, UnicodeError):
            return defaults | conninfo_to_dict(self._address.url("postgresql"))
        raise malformed()

    def _connect(self) -> _Connection:
        client = _Connection.connect(autocommit=True, prepare_threshold=None, **self._options())
        client.patience = self._patience
        try:
            client.execute(_SETTINGS.format(milliseconds=math.ceil(self._patience * 1000)))
        except BaseException:
            client.close()
            raise
        client.prepare_threshold = 1
        return client

    def _set_up(self, client: _Connection) -> None:
        if client.execute("SELECT WHERE to_regclass('ctxmode_schema') IS NULL").rowcount:
            if not self._create:
                raise StoreError(f"There are no ctxmode tables at {self._address.shown}. Check the URL.")
            client.execute(_TABLES)
        for (schema,) in client.execute("SELECT version FROM ctxmode_schema"):
            check_schema(schema, SCHEMA, self._address.shown)

    def _fault(self, error: Exception) -> Fault | None:
        if not isinstance(error, psycopg.Error):
            return None
        cause = error.diag.message_primary or str(error)  # the other fields can quote a row
        if isinstance(error, errors.DiskFull):
            return Fault(cause, "Free some disk space on the server, then try again.")
        if isinstance(error, errors.InsufficientPrivilege | errors.InvalidSchemaName):
            return Fault(cause, "Give this user a schema in which it may create and use the ctxmode_* tables.")
        if isinstance(error, psycopg.OperationalError | errors.ReadOnlySqlTransaction | errors.IdleSessionTimeout):
            return Fault(cause, UNREACHABLE, passing=True)
        return Fault(cause, "See the server's log, then try again.")

    def _load(self, client: _Connection, key: bytes, since: Version) -> Stored | None:
        row = client.execute(_LOAD, {"key": key, **since._asdict()}, binary=True).fetchone()
        if row is None:
            return None
        epoch, length, position, body, records = row
        return Stored(Version(epoch, length), None if body is None else Snapshot(position, body), records)

    def _read(self, client: _Connection, key: bytes, start: int, stop: int) -> tuple[str | None, list[bytes]]:
        epoch, records = client.execute(_READ, (start, stop, key), binary=True).fetchone() or (None, [])
        return epoch, records

    def _commit(self, client: _Connection, write: Write) -> Outcome:
        epoch, start = write.expected
        values = write._asdict() | {"epoch": epoch, "start": start, "stop": start + len(write.records)}
        statement = _ADVANCE if start else _CREATE
        if write.records:
            statement += _APPEND
        if write.claim:
            statement += _CLAIM
        if write.snapshot:
            statement += _SNAPSHOT
            values |= write.snapshot._asdict()
        statement += _DO_NOT_WAIT if self._async_commit and not write.durable else _WAIT
        try:
            return "done" if client.execute(statement, values).rowcount else "conflict"
        except errors.UniqueViolation as error:
            if error.diag.table_name != "ctxmode_claims":
                raise
            return "claimed"

    def _delete(self, client: _Connection, key: bytes, epoch: str, length: int | None) -> bool:
        return client.execute(_DELETE, (key, epoch, length)).rowcount > 0

    def _list(self, client: _Connection, low: bytes, high: bytes, limit: int) -> list[Listing]:
        rows = client.execute(_LIST, (low, high, limit), binary=True)
        return [Listing(decode(key), Version(epoch, length), updated) for key, epoch, length, updated in rows]
