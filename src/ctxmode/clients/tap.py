"""Listening to an SDK's stream while the caller reads it.

The caller keeps the SDK's own object. Only its ``_iterator``, which both SDKs read every event from, is replaced.
"""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from itertools import chain, islice
from typing import Any

from ctxmode.clients.call import Call
from ctxmode.formats.shapes import Json, plain
from ctxmode.formats.streams import ENDINGS, OPENINGS

_HELD = (*OPENINGS, *ENDINGS)


class _Gate:
    """Holds back opening events, so that an overflow can be retried unseen, and closing ones until the reply is stored.

    So a caller who stops reading at the closing event still has the reply recorded.
    """

    def __init__(self, call: Call) -> None:
        self._call, self._open = call, False
        self._held: list[Any] = []
        self.events: list[Json] = []
        self.error: Exception | None = None

    def take(self, event: Any) -> list[Any]:
        """The events to pass on now."""
        self.events.append(data := plain(event))
        choices = data.get("choices") or ()
        if self._call.hides_usage and data.get("usage") and not choices:
            return []
        self._held.append(event)
        if data.get("type") in _HELD or ("choices" in data and all(c.get("finish_reason") for c in choices)):
            return []
        passed, self._held, self._open = self._held, [], True
        return passed

    @property
    def overflowed(self) -> bool:
        return not self._open and any(map(self._call.overflowed, (self.error, *self.events)))

    def rest(self) -> Iterator[Any]:
        yield from self._held
        if self.error:
            raise self.error


class Again(Exception):
    """A stream overflowed before the caller saw any of it, and the call is ready to be sent again."""


def tap(stream: Any, call: Call) -> None:
    """Start listening, and wait for the first event that the caller may see."""
    raw = getattr(stream, "_raw_stream", stream)
    events = _listen(raw._iterator, call)
    try:
        raw._iterator = chain(list(islice(events, 1)), events)
    except BaseException:
        stream.close()
        raise


async def atap(stream: Any, call: Call) -> None:
    """The async twin of `tap`."""
    raw = getattr(stream, "_raw_stream", stream)
    events = _alisten(raw._iterator, call)
    try:
        raw._iterator = _achain(await anext(events, None), events)
    except BaseException:
        await stream.close()
        raise


def _listen(events: Iterator[Any], call: Call) -> Iterator[Any]:
    gate = _Gate(call)
    try:
        for event in events:
            yield from gate.take(event)
    except Exception as error:
        gate.error = error
    if gate.overflowed and call.shrink():
        raise Again
    call.record(gate.events, broken=gate.error is not None)
    yield from gate.rest()


async def _alisten(events: AsyncGenerator[Any, None], call: Call) -> AsyncGenerator[Any, None]:
    gate = _Gate(call)
    try:
        async with aclosing(events):
            async for event in events:
                for passed in gate.take(event):
                    yield passed
    except Exception as error:
        gate.error = error
    if gate.overflowed and await call.ashrink():
        raise Again
    await call.arecord(gate.events, broken=gate.error is not None)
    for passed in gate.rest():
        yield passed


async def _achain(first: Any, rest: AsyncGenerator[Any, None]) -> AsyncGenerator[Any, None]:
    async with aclosing(rest):
        if first is not None:
            yield first
        async for event in rest:
            yield event
