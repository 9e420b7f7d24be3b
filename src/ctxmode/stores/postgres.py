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
from ctxmode.stores import postgres_rows as rows
from ctxmode.stores.address import Address, malformed
from ctxmode.stores.base import Listing, Snapshot, Stored, Version
from ctxmode.stores.common import check_schema, decode
from ctxmode.stores.remote import UNREACHABLE, Fault, Outcome, RemoteStore, Write

SCHEMA = 2  # of new stores; an older one keeps its own, so that releases can share it

_TABLES = f"""
SELECT pg_advisory_xact_lock({int.from_bytes(b"ctxmode")});
CREATE TABLE IF NOT EXISTS ctxmode_logs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key bytea NOT NULL UNIQUE,
    epoch text NOT NULL, length bigint NOT NULL, updated float8 NOT NULL) WITH (fillfactor = 80);
CREATE TABLE IF NOT EXISTS {rows.TABLES[SCHEMA]} (
    log bigint REFERENCES ctxmode_logs ON DELETE CASCADE, position bigint, body bytea NOT NULL,
    PRIMARY KEY (log, position)) WITH (toast_tuple_target = 8160);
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
SELECT epoch, length, start, CASE WHEN NOT resumes THEN s.body END, ARRAY(
    SELECT r.body FROM {rows} r WHERE r.log = id AND r.position >= start ORDER BY r.position)
FROM ctxmode_logs LEFT JOIN ctxmode_snapshots s ON s.log = id,
    LATERAL (SELECT epoch = %(epoch)s AND %(length)s BETWEEN coalesce(s.position, 0) AND length AS resumes) AS reader,
    LATERAL (SELECT CASE WHEN resumes THEN %(length)s ELSE coalesce(s.position, 0) END AS start) AS wanted
WHERE key = %(key)b
"""
_READ = """
SELECT epoch, coalesce(last, -1), ARRAY(
    SELECT body FROM {rows}
    WHERE log = id AND position BETWEEN %(start)s AND last AND %(start)s < %(stop)s ORDER BY position)
FROM ctxmode_logs LEFT JOIN LATERAL (
    SELECT position AS last FROM {rows}
    WHERE log = id AND position >= least(%(stop)s, length) - 1 ORDER BY position LIMIT 1) AS holder ON true
WHERE key = %(key)b
"""
# A commit is put together from the parts that it needs. `head` has a row only if the version was the expected one.
_CREATE = """WITH head AS (
    INSERT INTO ctxmode_logs (key, epoch, length, updated) VALUES (%(key)b, %(epoch)s, %(stop)s, %(now)s)
    ON CONFLICT DO NOTHING RETURNING id)"""
_REPLACE = """WITH erased AS (DELETE FROM ctxmode_logs WHERE key = %(key)b AND epoch = %(replaces)s RETURNING id),
head AS (
    INSERT INTO ctxmode_logs (key, epoch, length, updated)
    SELECT %(key)b, %(epoch)s, %(stop)s, %(now)s FROM (SELECT count(*) FROM erased) AS first
    ON CONFLICT DO NOTHING RETURNING id)"""
_ADVANCE = """WITH head AS (
    UPDATE ctxmode_logs SET length = %(stop)s, updated = %(now)s
    WHERE key = %(key)b AND epoch = %(epoch)s AND length = %(start)s RETURNING id)"""
_APPEND_ONE = ", appended AS (INSERT INTO {rows} SELECT id, %(stop)s - 1, %(row)b FROM head)"
_APPEND = """, appended AS (
    INSERT INTO {rows} SELECT id, given.*
    FROM head, unnest(%(positions)b::bigint[], %(bodies)b::bytea[]) AS given)"""
_CLAIM_ONE = ", claimed AS (INSERT INTO ctxmode_claims SELECT id, %(claim)b FROM head)"
_CLAIM = ", claimed AS (INSERT INTO ctxmode_claims SELECT id, unnest(%(claims)b::bytea[]) FROM head)"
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
        self._schema: int = client.execute("SELECT max(version) FROM ctxmode_schema").fetchall()[0][0]
        check_schema(self._schema, SCHEMA, self._address.shown)

    def _sql(self, statement: str) -> str:
        return statement.replace("{rows}", rows.TABLES[self._schema])

    def _fault(self, error: Exception) -> Fault | None:
        if not isinstance(error, psycopg.Error):
            return None
        cause = error.diag.message_primary or str(error)  # the other fields can quote a row
        if isinstance(error, errors.DiskFull):
            return Fault(cause, "Free some disk space on the server, then try again.")
        if isinstance(error, errors.InsufficientPrivilege | errors.InvalidSchemaName):
            return Fault(cause, "Give this user a schema in which it may create and use the ctxmode_* tables.")
        if isinstance(error, errors.QueryCanceled):
            return Fault(cause, "Check the server's load, or raise timeout in the URL, then try again.", passing=True)
        if isinstance(error, errors.UndefinedTable):
            return Fault(cause, "If the ctxmode_* tables were dropped or replaced, restart this worker.")
        if isinstance(error, psycopg.OperationalError | errors.ReadOnlySqlTransaction | errors.IdleSessionTimeout):
            return Fault(cause, UNREACHABLE, passing=True)
        return Fault(cause, "See the server's log, then try again.")

    def _load(self, client: _Connection, key: bytes, since: Version) -> Stored | None:
        row = client.execute(self._sql(_LOAD), {"key": key, **since._asdict()}, binary=True).fetchone()
        if row is None:
            return None
        epoch, length, start, body, bodies = row
        snapshot = None if body is None else Snapshot(start, body)
        return Stored(Version(epoch, length), snapshot, rows.unpack(self._schema, bodies, length - start))

    def _read(self, client: _Connection, key: bytes, start: int, stop: int) -> tuple[str | None, list[bytes]]:
        row = client.execute(self._sql(_READ), {"key": key, "start": start, "stop": stop}, binary=True).fetchone()
        if row is None:
            return None, []
        epoch, last, bodies = row
        return epoch, rows.unpack(self._schema, bodies, last + 1 - start)[: stop - start]

    def _commit(self, client: _Connection, write: Write) -> Outcome:
        epoch, start = write.expected
        values = write._asdict() | {"epoch": epoch, "start": start, "stop": start + len(write.records)}
        statement = _ADVANCE if start else _CREATE if write.replaces is None else _REPLACE
        positions, bodies = rows.pack(self._schema, start, write.records)
        if bodies:
            statement += _APPEND if len(bodies) > 1 else _APPEND_ONE
            values |= {"positions": positions, "bodies": bodies, "row": bodies[0]}
        if write.claims:
            statement += _CLAIM if len(write.claims) > 1 else _CLAIM_ONE
            values["claim"] = write.claims[0]
        if write.snapshot:
            statement += _SNAPSHOT
            values |= write.snapshot._asdict()
        statement += _DO_NOT_WAIT if self._async_commit and not write.durable else _WAIT
        try:
            return "done" if client.execute(self._sql(statement), values).rowcount else "conflict"
        except errors.UniqueViolation as error:
            if error.diag.table_name != "ctxmode_claims":
                raise
            return "claimed"

    def _delete(self, client: _Connection, key: bytes, epoch: str, length: int | None) -> bool:
        return client.execute(_DELETE, (key, epoch, length)).rowcount > 0

    def _list(self, client: _Connection, low: bytes, high: bytes, limit: int) -> list[Listing]:
        found = client.execute(_LIST, (low, high, limit), binary=True)
        return [Listing(decode(key), Version(epoch, length), updated) for key, epoch, length, updated in found]
