"""Waiting for an async model from a blocking thread."""

import asyncio
import os
import threading
from collections.abc import Awaitable


def awaited(work: Awaitable[object], timeout: float) -> object:
    """The result of the work, which is cancelled after ``timeout`` seconds."""
    return asyncio.run_coroutine_threadsafe(_within(work, timeout), _loop(os.getpid())).result()


async def _within(work: Awaitable[object], timeout: float) -> object:
    return await asyncio.wait_for(work, timeout)


_loops: dict[int, asyncio.AbstractEventLoop] = {}


def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """One loop for the life of the process, since an async client's connections belong to the loop that made them."""
    if pid not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(pid, loop) is loop:
            threading.Thread(target=loop.run_forever, name="ctxmode-models", daemon=True).start()
        else:
            loop.close()
    return _loops[pid]
