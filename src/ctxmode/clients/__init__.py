"""``wrap``: an official OpenAI or Anthropic client whose calls take ``session=``. No SDK is imported here."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ctxmode.api.manager import ContextManager
from ctxmode.clients.apis import ANTHROPIC, CHAT, RESPONSES, Api, check
from ctxmode.clients.call import Call
from ctxmode.clients.sending import Method, asend, astream, send, stream
from ctxmode.errors import CtxmodeError

__all__ = ["wrap"]

_OPTIONS = ("scene", "stage", "knowledge", "note")  # not "include": the Responses API has its own
_UNSET = ("Omit", "NotGiven")  # the SDKs' sentinels
_SENDERS = {"create": (send, asend), "parse": (send, asend), "stream": (stream, astream)}


def wrap(client: Any, cm: ContextManager) -> Any:
    """A copy of the client, sync or async, whose ``create``, ``parse`` and ``stream`` also take ``session=``.

    Such a call passes its whole history, as before. It is sent the session's request, with the scene's model; its
    reply is recorded; and after a context overflow it is folded and sent once more. It also takes ``scene``,
    ``stage``, ``knowledge`` and ``note``. Any other call is the SDK's own. The copy shares the client's connections.
    """
    if not isinstance(cm, ContextManager):
        raise CtxmodeError(f"wrap's second argument is a {type(cm).__name__}. Call wrap(client, cm) with a manager.")
    if not hasattr(type(client), "with_options") or not (hasattr(client, "chat") or hasattr(client, "messages")):
        raise CtxmodeError(
            f"Cannot wrap a {type(client).__name__}. Pass a client from the openai or anthropic package, "
            "such as OpenAI() or AsyncAnthropic()."
        )
    return _adopt(client.copy(), cm)


def _adopt(client: Any, cm: ContextManager) -> Any:
    """Replace the methods of a client that nobody else holds."""
    asynchronous = inspect.iscoroutinefunction(client.close)
    if hasattr(client, "chat"):
        resources = [(client.chat.completions, CHAT), (client.responses, RESPONSES)]
    else:
        resources = [(client.messages, ANTHROPIC), (client.beta.messages, ANTHROPIC)]
    for resource, api in resources:
        for name, (blocking, awaitable) in _SENDERS.items():
            if method := getattr(resource, name, None):
                setattr(resource, name, _taking_session(method, api, cm, awaitable if asynchronous else blocking))
    client.copy = client.with_options = lambda **options: _adopt(type(client).copy(client, **options), cm)
    return client


def _taking_session(method: Method, api: Api, cm: ContextManager, sender: Callable[[Call, Method], Any]) -> Method:
    @functools.wraps(method)
    def managed(*args: Any, session: Any = None, **arguments: Any) -> Any:
        options: Any = {name: value for name in _OPTIONS if (value := arguments.pop(name, None)) is not None}
        if session is not None:
            check(given := {name: value for name, value in arguments.items() if type(value).__name__ not in _UNSET})
            return sender(Call(api, cm, session, options, given), functools.partial(method, *args))
        if options:
            raise CtxmodeError(f"{', '.join(options)} applies to a session. Pass session= too, or leave it out.")
        return method(*args, **arguments)

    return managed
