"""One managed call, apart from the waiting: the SDK's arguments in, and those to send out."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ctxmode.api.manager import ContextManager
from ctxmode.api.threads import threaded
from ctxmode.clients.apis import CHAT, Api, check
from ctxmode.clients.attempt import Attempt
from ctxmode.clients.skim import WIRE
from ctxmode.errors import CtxmodeError
from ctxmode.formats.shapes import Json, carried

OPTIONS = ("scene", "stage", "knowledge", "note")  # not "include": the Responses API has its own
_UNSET = ("Omit", "NotGiven")  # the SDKs' sentinels


class Call(Attempt):
    """The SDK's ``method`` with the caller's arguments, on its way through a session."""

    def __init__(
        self, api: Api, method: Callable[..., Any], cm: ContextManager, session: Any, options: Any, arguments: Json
    ) -> None:
        self._api, self._method = api, method
        self._given = given = {name: value for name, value in arguments.items() if type(value).__name__ not in _UNSET}
        super().__init__(cm, session, options | {"model": given.get("model") or None})
        check(given)
        if given.get(api.history) is None:
            raise CtxmodeError(f"A call with session= needs its conversation. Pass {api.history}=.")
        for name in (api.history, api.system or "", "tools"):
            if isinstance(given.get(name), Iterable) and not isinstance(given[name], str | Mapping):
                given[name] = list(given[name])
        if not isinstance(given[api.history], list):
            given[api.history] = [given[api.history]]
        self.streams = bool(given.get("stream"))

    @property
    def hides_usage(self) -> bool:
        """Whether we ask for a chat stream's last chunk, with the usage and no choices, and the caller does not."""
        return self._api is CHAT and self.streams and "include_usage" not in carried(self._given, "stream_options")

    def prepare(self) -> None:
        """Take in what is new."""
        given, system = self._given, self._given.get(self._api.system or "")
        prompt = [{"role": "system", "content": system}] if system else []
        self.take_in([*prompt, *given[self._api.history]], WIRE, given.get("tools"))

    def send(self) -> Any:
        """Call the SDK. With an async client, that gives something to await."""
        turn = self.turn
        arguments = self._api.write(turn, self._given)
        if turn.model:
            arguments["model"] = turn.model
        if self.hides_usage:
            arguments["stream_options"] = carried(arguments, "stream_options") | {"include_usage": True}
        return self._method(**arguments)

    aprepare = threaded(prepare)
