"""What ``ctxmode serve`` adds to the first byte, and whether it holds many open streams. Prints a Markdown table.

    python benchmarks/gateway.py [--conversations 20] [--streams 200]

The client, the gateway (SQLite, an 8,000-token budget) and an upstream that answers at once are three processes on
loopback. Each conversation grows from 91 to 111 messages. Every request goes both directly and through the gateway,
in alternating order, and the difference is taken. A conversation's first request is timed apart: there the gateway
has to read the whole history.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time

import aiohttp
from aiohttp import web

WORDS = (
    "the parcel kettle arrived late and its lid was dented while my neighbour waited near a green van outside our "
    "office last winter because nobody answered when the courier rang twice about those shelves"
)
REPLY = "Thank you, I have made a note of that and will ask the courier what happened to the parcel on that day."


def event(delta, reason=None):
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': reason}]})}\n\n".encode()


FIRST, REST = event({"role": "assistant", "content": REPLY}), event({}, "stop") + b"data: [DONE]\n\n"


def upstream(listener, streams):
    """A stream of the model "held" stays open until all of them are."""
    all_open = asyncio.Barrier(streams)

    async def answer(request):
        held = (await request.json())["model"] == "held"
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(FIRST)
        await (all_open.wait() if held else asyncio.sleep(0.005))
        await response.write(REST)
        return response

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listener, backlog=1024, print=None, access_log=None)


def history(seed, length):
    rng = random.Random(seed)
    questions = (" ".join(rng.choices(WORDS.split(), k=20)) + "." for _ in range(length))
    return [
        {"role": "assistant", "content": REPLY} if index % 2 else {"role": "user", "content": question}
        for index, question in enumerate(questions)
    ]


async def first_byte(client, url, messages, session=None, model="quick"):
    """Milliseconds to the first byte of the stream, which must then arrive whole."""
    body = json.dumps({"model": model, "stream": True, "messages": messages}).encode()
    headers, started = {"X-Session-Id": session} if session else {}, time.perf_counter()
    async with client.post(f"{url}/v1/chat/completions", data=body, headers=headers) as response:
        start = await response.content.readany()
        took = time.perf_counter() - started
        if start + await response.content.read() != FIRST + REST:
            raise RuntimeError(f"Status {response.status}, and not the stream that the upstream sent.")
    return 1000 * took


async def added(client, direct, gateway, conversations, stored):
    first, later = [], []
    for number in range(conversations):
        messages, session = history(f"{stored}{number}", 111), f"timed-{number}" if stored else None
        for length in range(91, 112, 2):
            urls = (direct, gateway) if length % 4 == 1 else (gateway, direct)
            took = {url: await first_byte(client, url, messages[:length], session) for url in urls}
            (first if length == 91 else later).append(took[gateway] - took[direct])
    return statistics.median(later), statistics.quantiles(later, n=20)[-1], statistics.median(first)


async def failures(client, gateway, streams, stored):
    requests = (
        first_byte(client, gateway, history(number, 101), f"held-{number}" if stored else None, "held")
        for number in range(streams)
    )
    return sum(isinstance(each, Exception) for each in await asyncio.gather(*requests, return_exceptions=True))


async def measure(direct, gateway, args):
    print("| Request | Added to the first byte, median | 95th percentile | History not seen before | Open streams |")
    print("|---|---|---|---|---|")
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(120)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as client:
        for name, stored in (("With a session id", True), ("Without", False)):
            times = await added(client, direct, gateway, args.conversations, stored)
            errors = await failures(client, gateway, args.streams, stored)
            print(f"| {name} |", *(f"{each:.2f} ms |" for each in times), f"{args.streams}, {errors} errors |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conversations", type=int, default=20)
    parser.add_argument("--streams", type=int, default=200)
    args = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as folder:
        direct = f"http://127.0.0.1:{listener.getsockname()[1]}"
        multiprocessing.Process(target=upstream, args=(listener, args.streams), daemon=True).start()
        command = ["-m", "ctxmode", "serve", f"--upstream={direct}/v1", f"--store={folder}/chats.db", "--port=0"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("CTXMODE_")}
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True, env=env) as process:
            try:
                asyncio.run(measure(direct, re.search(r"http://\S+", process.stdout.readline())[0], args))
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
