"""Telling a ``ToolReturn.content`` from the user's prompt. Pydantic AI puts both after a step's results, in one form.

Within a run, all of them are the tools'. Where another run made the request, the last one may be that run's prompt.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic_ai import RunContext
from pydantic_ai import messages as m


class Aside(m.UserPromptPart):
    """It is sent in the user's role, but a tool wrote it, so it is logged as part of the tool's result."""


class Mixed(NamedTuple):
    """A request with tool results and prompts, by its place in the history."""

    at: int
    request: m.ModelRequest
    call_id: str  # of its last result
    prompts: list[int]  # their places among its parts
    spans_runs: bool


def mixed(messages: Sequence[m.ModelMessage]) -> Iterator[Mixed]:
    for at, (before, message) in enumerate(pairwise(messages), 1):
        if message.kind == "request" and len(message.parts) > 1 and isinstance(message.parts[0], m.ToolReturnPart):
            results = [part for part in message.parts if isinstance(part, m.ToolReturnPart)]
            if prompts := [place for place, part in enumerate(message.parts) if part.part_kind == "user-prompt"]:
                spans_runs = message.run_id is None or message.run_id != before.run_id
                yield Mixed(at, message, results[-1].tool_call_id, prompts, spans_runs)


def attributed(
    messages: Sequence[m.ModelMessage], run: RunContext[Any], followed: Mapping[str, str]
) -> list[m.ModelMessage]:
    """The history with its asides marked.

    ``followed`` has, by call id, the role that follows each result in the session's log.
    """
    marked = list(messages)
    for at, request, call_id, prompts, spans_runs in mixed(messages):
        parts = list(request.parts)
        if not spans_runs:
            is_typed = False
        elif at == len(messages) - 1 and request.run_id in (None, run.run_id):
            is_typed = vars(parts[prompts[-1]])["content"] == run.prompt
        elif call_id in followed:
            is_typed = followed[call_id] == "user"
        else:
            is_typed = request.run_id is None  # two requests that were merged; one that resumed has its run's id
        for place in prompts[:-1] if is_typed else prompts:
            parts[place] = Aside(vars(parts[place])["content"])
        marked[at] = replace(request, parts=parts)
    return marked
