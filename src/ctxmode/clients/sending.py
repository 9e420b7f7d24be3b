"""Waiting for a call, blocking or not. These twins hold the order of the steps and no other logic."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from ctxmode.clients.call import Call
from ctxmode.clients.tap import Again, atap, tap
from ctxmode.formats.shapes import Json, carried

Method = Callable[..., Any]


def _arguments(call: Call) -> Json:
    arguments = call.outgoing()
    if call.hides_usage:
        arguments["stream_options"] = carried(arguments, "stream_options") | {"include_usage": True}
    return arguments


def send(call: Call, method: Method) -> Any:
    """Prepare, send, and record now or when the stream ends. A call overflows only once, so the loop ends."""
    call.prepare()
    while True:
        try:
            result = method(**_arguments(call))
            if call.streams:
                tap(result, call)
            else:
                call.record(result)
            return result
        except Again:
            continue
        except Exception as error:
            if not (call.overflowed(error) and call.shrink()):
                raise


async def asend(call: Call, method: Method) -> Any:
    """The async twin of `send`."""
    await call.aprepare()
    while True:
        try:
            result = await method(**_arguments(call))
            await (atap(result, call) if call.streams else call.arecord(result))
            return result
        except Again:
            continue
        except Exception as error:
            if not (call.overflowed(error) and await call.ashrink()):
                raise


@contextmanager
def stream(call: Call, method: Method) -> Iterator[Any]:
    """The SDK's ``stream()`` helper, which sends when it is entered."""
    call.streams = True
    with send(call, lambda **arguments: method(**arguments).__enter__()) as helper:
        yield helper


@asynccontextmanager
async def astream(call: Call, method: Method) -> AsyncIterator[Any]:
    """The async twin of `stream`."""
    call.streams = True
    async with await asend(call, lambda **arguments: method(**arguments).__aenter__()) as helper:
        yield helper
