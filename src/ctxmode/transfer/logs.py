"""A session's whole log, taken out of one store and put into another."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ctxmode.api.manager import ContextManager
from ctxmode.api.session import Session
from ctxmode.core.events import AnyEvent, Prepared
from ctxmode.core.log import Log
from ctxmode.core.prepare import extend
from ctxmode.core.setup import Setup
from ctxmode.core.state import State
from ctxmode.core.step import Ask, Step
from ctxmode.errors import CtxmodeError, StoreError
from ctxmode.persistence import codec
from ctxmode.stores import Conflict, Snapshot, Version
from ctxmode.transcripts import Conversation


class SessionLog(NamedTuple):
    """Every record of a session. Each turn carries its id, so that the id does not depend on the store."""

    id: str
    events: list[AnyEvent]

    def state(self) -> State:
        return Log(lambda start, stop: self.events[start:stop]).state_at(len(self.events))


def exists(session: Session) -> bool:
    return session.look(lambda step, _: step.state.length > 0)


def check_unused(manager: ContextManager, ids: Iterable[str], *, stored_too: bool = True) -> None:
    """Refuse ids that repeat, or that sessions in the store have."""
    seen = set()
    for id in ids:
        if id in seen:
            raise CtxmodeError(f"Two conversations have the id {id!r}. Give each its own. Nothing was stored.")
        if stored_too and exists(manager.session(id)):
            raise CtxmodeError(
                f"The store already has a session {id!r}. Pass --replace to overwrite it, or use another --namespace. "
                "Nothing was stored."
            )
        seen.add(id)


def read_log(session: Session) -> SessionLog:
    """One consistent copy. It has no events if there is no such session."""

    def look(step: Step, epoch: str) -> list[AnyEvent]:
        return [
            replace(event, id=f"{epoch}-{event.seq}") if type(event) is Prepared and event.id is None else event
            for event in step.log.read(0, step.state.length)
        ]

    return SessionLog(session.id, session.look(look))


def write_log(manager: ContextManager, log: SessionLog, *, overwrite: bool = False) -> None:
    """Store a log as a new session, or none of it if that fails.

    It gets a new epoch, so that no worker mistakes it for a copy that it has cached.
    """
    session, store = manager.session(log.id), manager.journal.store
    version, snapshot = Version(secrets.token_hex(8), 0), Snapshot(len(log.events), codec.encode_snapshot(log.state()))
    if overwrite:
        session.delete()
    try:
        for stop, claim in _commits(log.events):
            records, last = list(map(codec.encode, log.events[version.length : stop])), stop == len(log.events)
            now, saved = log.events[stop - 1].at, snapshot if last else None
            store.commit(session.key, version, records, now=now, snapshot=saved, claim=claim, durable=last)
            version = version._replace(length=stop)
    except Conflict:
        raise StoreError(
            f"Another program wrote to session {log.id!r} during the import. Stop it, and repeat."
        ) from None
    except BaseException:
        with suppress(StoreError):
            manager.journal.delete(session.key, version)
        raise


def _commits(events: list[AnyEvent]) -> Iterator[tuple[int, str | None]]:
    """Where each commit ends, and the turn id that it claims: a store learns of one id a commit."""
    stop, claimed = 0, set()
    for event in events:
        if type(event) is Prepared and event.id and event.id not in claimed:
            claimed.add(event.id)
            yield (stop := event.seq + 1), event.id
    if stop < len(events):
        yield len(events), None


def first_step(setup: Setup, manager: ContextManager) -> Step:
    """A step on an empty session that is in no store."""
    return Step(setup, State(), Log(lambda start, stop: []), manager.journal.clock())


def from_transcript(conversation: Conversation, manager: ContextManager) -> SessionLog:
    step = first_step(manager.setup_for(manager.session(conversation.id).key, State()), manager)
    try:
        extend(step, conversation.messages, Ask())
    except CtxmodeError as error:
        raise conversation.node.error(error) from None
    return SessionLog(conversation.id, step.events)
