"""Tool-call ids that another provider made, in a form that this one accepts."""

import hashlib
import re

from ctxmode.formats.shapes import Json


def mend_ids(messages: list[Json], valid: re.Pattern[str]) -> None:
    """Replace ids that are invalid or used twice, in calls and their results.

    A new id depends only on what comes before it, so it is the same in the next request.
    """
    uses: dict[str, int] = {}
    waiting: dict[str, list[str]] = {}
    for message in messages:
        for call in message.get("tool_calls") or ():
            given = call["id"]
            uses[given] = uses.get(given, 0) + 1
            if uses[given] > 1 or not valid.fullmatch(given):
                call["id"] = "call_" + hashlib.sha256(f"{uses[given]} {given}".encode()).hexdigest()[:24]
            waiting.setdefault(given, []).append(call["id"])
        if message["role"] == "tool" and (ids := waiting.get(message["tool_call_id"])):
            message["tool_call_id"] = ids.pop(0)
