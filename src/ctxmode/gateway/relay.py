"""One chat request: make its turn, ask the provider, pass the answer back, and record it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from urllib.parse import quote

import msgspec
from aiohttp import web

from ctxmode.api.manager import ContextManager
from ctxmode.clients.call import Call
from ctxmode.errors import CtxmodeError
from ctxmode.formats.shapes import Json
from ctxmode.gateway.apis import Api, Refusal
from ctxmode.gateway.upstream import Answer, data_of, objects

logger = logging.getLogger("ctxmode.gateway")


class Relay(Call):
    """A call that came over HTTP."""

    unmatched_level = logging.DEBUG  # chat clients ask for titles as a matter of course

    def __init__(self, request: web.Request, api: Api, body: Json, manager: ContextManager, namespace: str) -> None:
        messages = body.get("messages")
        if not isinstance(messages, list) or not messages or not all(isinstance(each, dict) for each in messages):
            raise Refusal(400, "'messages' must be a list of message objects, with at least one.")
        if not isinstance(body.get("model"), str | None):
            raise Refusal(400, "'model' must be a text.")
        id = request.headers.get("X-Session-Id", "").strip()
        stored = id and "{{" not in id  # a template that the client did not fill in would name everyone's session
        session = manager.session(id, namespace=namespace) if stored else None
        super().__init__(api.arguments, manager, session, {}, body | {"tools": body.get("tools") or None})
        self._request, self._protocol, self._namespace = request, api, namespace

    async def deliver(self, answer: Answer, timeout: float) -> web.StreamResponse:
        """Pass the answer on. A reply is recorded before its end is sent, so the caller's next request finds it."""
        headers = [*answer.headers, *self._report()]
        if not answer.streams:
            if answer.status == 200 and self.turn.stored:
                await self._record(objects([answer.start]))
            return web.Response(status=answer.status, headers=headers, body=answer.start)
        response = web.StreamResponse(status=answer.status, headers=headers)
        response.headers["X-Accel-Buffering"] = "no"

        async def send(events: bytes) -> None:
            async with asyncio.timeout(timeout):
                await response.write(events)

        try:
            await response.prepare(self._request)
            try:
                await self._stream(answer, send)
            except Refusal as refusal:
                logger.warning("%s", refusal)
                await send(self._protocol.error_event % msgspec.json.encode(self._protocol.error(refusal)))
        except (ConnectionError, TimeoutError):  # the caller has gone, or no longer reads
            if self._request.transport:
                self._request.transport.abort()
        return response

    async def _stream(self, answer: Answer, send: Callable[[bytes], Awaitable[None]]) -> None:
        events: list[Json] = []
        piece, ended = answer.start, False
        while piece:
            lines = data_of(piece)
            events += (new := objects(lines))
            if not ended and (b"[DONE]" in lines or any(event.get("type") == "message_stop" for event in new)):
                ended = True
                if self.turn.stored:
                    await self._record(events)
            await send(piece)
            try:
                piece = await answer.read()
            except Refusal:
                if not ended:
                    raise
                return
        if not ended and not any(event.get("error") for event in events) and not await self._record(events):
            raise Refusal(502, "The upstream's stream ended before its reply did. Try again.")

    async def _record(self, data: list[Json]) -> bool:
        """Store a finished reply, and say whether it was one. The caller gets it whatever the store does."""
        finished = False
        try:
            message, usage, finished = self.read(data)
            if finished:
                await self.turn.arecord(message, usage=usage)
        except CtxmodeError as error:
            logger.warning("A reply was passed on but not recorded: %s", error)
        return finished

    def _report(self) -> list[tuple[str, str]]:
        turn = self.turn
        values = {"Scene": turn.scene, "Instance": turn.instance, "Mode": turn.mode, "Tokens": str(turn.tokens)}
        if turn.stored:
            values |= {"Namespace": self._namespace, "Turn": turn.id}
        return [(f"X-Ctxmode-{name}", quote(value, safe="")) for name, value in values.items() if value]
