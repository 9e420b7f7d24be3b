"""A web chat that streams, on loopback. Each browser has its own session, which outlives a restart."""

import os
import secrets
from pathlib import Path

from aiohttp import web
from openai import AsyncOpenAI

from ctxmode import ContextManager

client = AsyncOpenAI()
cm = ContextManager("web.db", system="You are a helpful assistant.", model=os.getenv("MODEL", "gpt-4.1"))


def session_of(request):
    """Stands for your login. The checks keep other sites' pages from spending your key."""
    own_page = request.url.host in ("127.0.0.1", "localhost") and "X-Chat" in request.headers
    if not own_page or not request.cookies.get("chat"):
        raise web.HTTPForbidden(text="Open the chat's own page.")
    return cm.session(request.cookies["chat"])


async def page(request):
    response = web.Response(text=Path(__file__).with_suffix(".html").read_text("utf-8"), content_type="text/html")
    if "chat" not in request.cookies:
        response.set_cookie("chat", secrets.token_urlsafe(), httponly=True, samesite="Lax")
    return response


async def history(request):
    return web.json_response(await session_of(request).ahistory())


async def chat(request):
    session, text = session_of(request), await request.text()
    if not text.strip():
        raise web.HTTPBadRequest(text="Type a message.")
    turn = await session.aprepare(text)
    response, chunks = web.StreamResponse(headers={"Content-Type": "text/plain; charset=utf-8"}), []
    async with await client.chat.completions.create(model=turn.model, messages=turn.messages, stream=True) as stream:
        await response.prepare(request)
        try:
            async for chunk in stream:
                chunks.append(chunk)
                if chunk.choices and chunk.choices[0].delta.content:
                    await response.write(chunk.choices[0].delta.content.encode())
        finally:
            await turn.arecord(chunks)  # a stream that broke off is stored as a partial reply
    return response


app = web.Application()
app.add_routes([web.get("/", page), web.get("/history", history), web.post("/chat", chat)])
with cm:
    web.run_app(app, host="127.0.0.1", port=int(os.getenv("PORT", "8080")))
