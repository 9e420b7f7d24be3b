"""One managed call, apart from the waiting: what to send, whether to send it again, and what to record."""

import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from ctxmode.clients.apis import CHAT, Api, check
from ctxmode.errors import CtxmodeError
from ctxmode.formats import is_overflow, read_reply, read_tools
from ctxmode.formats.shapes import Json, carried, without
from ctxmode.inputs import SECRET_FIELDS
from ctxmode.manager import ContextManager
from ctxmode.session import Session
from ctxmode.threads import threaded

logger = logging.getLogger("ctxmode")

OPTIONS = ("scene", "stage", "knowledge", "note")
_UNSET = ("Omit", "NotGiven")  # the SDKs' sentinels


class Call:
    """The SDK's ``method`` with the caller's arguments, on its way through a session."""

    def __init__(
        self, api: Api, method: Callable[..., Any], cm: ContextManager, session: Any, options: Json, arguments: Json
    ) -> None:
        self._api, self._method, self._options = api, method, options
        self._session = session if isinstance(session, Session) else cm.session(session)
        self._given = given = {name: value for name, value in arguments.items() if type(value).__name__ not in _UNSET}
        check(given)
        if given.get(api.history) is None:
            raise CtxmodeError(f"A call with session= needs its conversation. Pass {api.history}=.")
        for name in (api.history, api.system or "", "tools"):
            if isinstance(given.get(name), Iterable) and not isinstance(given[name], str | Mapping):
                given[name] = list(given[name])
        if not isinstance(given[api.history], list):
            given[api.history] = [given[api.history]]
        self.streams = bool(given.get("stream"))
        self._retried = False

    @property
    def executor(self) -> Executor | None:
        return self._session.executor

    @property
    def hides_usage(self) -> bool:
        """Whether we ask for a chat stream's last chunk, with the usage and no choices, and the caller does not."""
        return self._api is CHAT and self.streams and "include_usage" not in carried(self._given, "stream_options")

    def prepare(self) -> None:
        """Take in what is new."""
        given, system = self._given, self._given.get(self._api.system or "")
        prompt = [{"role": "system", "content": system}] if system else []
        tools = None if given.get("tools") is None else [without(t, *SECRET_FIELDS) for t in read_tools(given["tools"])]
        self._turn = self._session.sync([*prompt, *given[self._api.history]], tools=tools, **self._options)
        if not self._turn.stored:
            logger.warning(
                "These messages match nothing in the session, so they are sent without its memory and not stored. "
                "Resend the conversation with each call, or leave out session= for a side request."
            )

    def send(self) -> Any:
        """Call the SDK. With an async client, that gives something to await."""
        turn = self._turn
        turn.model = turn.model or self._given.get("model")
        arguments = self._api.write(turn, self._given)
        if turn.model:
            arguments["model"] = turn.model
        if self.hides_usage:
            arguments["stream_options"] = carried(arguments, "stream_options") | {"include_usage": True}
        return self._method(**arguments)

    def overflowed(self, failure: object) -> bool:
        """Whether an SDK's exception or a stream's event is the first overflow of this call."""
        status, body = getattr(failure, "status_code", None), getattr(failure, "body", failure)
        return not self._retried and is_overflow(status, body)

    def shrink(self) -> bool:
        """Fold harder for the one retry. False if the request cannot be made smaller."""
        self._retried = True
        try:
            self._turn = self._turn.shrink()
        except CtxmodeError as error:
            logger.warning("The request overflowed and cannot be sent again. %s", error)
            return False
        return True

    def record(self, response: object, broken: bool = False) -> None:
        """Store the reply. If that fails the caller still gets it, and their next call brings it in."""
        try:
            reply = read_reply(response)
            partial = broken or not reply.finished
            if reply.message["content"] or not partial:
                self._turn.record(reply.message, usage=reply.usage, partial=partial)
        except CtxmodeError as error:
            logger.warning("A reply was not recorded. %s", error)

    aprepare, ashrink, arecord = threaded(prepare), threaded(shrink), threaded(record)
