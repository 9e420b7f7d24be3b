"""Waiting for a call, blocking or not. These twins hold the order of the steps and no other logic."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from ctxmode.clients.call import Call
from ctxmode.clients.tap import Again, atap, tap


def send(call: Call, start: Callable[[Any], Any] = lambda result: result) -> Any:
    """Prepare, send, and record now or when the stream ends. A call overflows only once, so the loop ends."""
    call.prepare()
    while True:
        try:
            result = start(call.send())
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


async def asend(call: Call, start: Callable[[Any], Any] = lambda result: result) -> Any:
    """The async twin of `send`."""
    await call.aprepare()
    while True:
        try:
            result = await start(call.send())
            await (atap(result, call) if call.streams else call.arecord(result))
            return result
        except Again:
            continue
        except Exception as error:
            if not (call.overflowed(error) and await call.ashrink()):
                raise


@contextmanager
def stream(call: Call) -> Iterator[Any]:
    """The SDK's ``stream()`` helper, which sends when it is entered."""
    call.streams = True
    with send(call, lambda manager: manager.__enter__()) as helper:
        yield helper


@asynccontextmanager
async def astream(call: Call) -> AsyncIterator[Any]:
    """The async twin of `stream`."""
    call.streams = True
    async with await asend(call, lambda manager: manager.__aenter__()) as helper:
        yield helper
