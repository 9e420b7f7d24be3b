"""Telling a ``ToolReturn.content`` from the user's prompt. Pydantic AI puts both after a step's results, in one form.

Within a run, all of them are the tools'. Where another run made the request, the last one may be that run's prompt.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic_ai import RunContext
from pydantic_ai import messages as m

from ctxmode.formats.shapes import Json
from ctxmode.messages import parts_of


class Aside(m.UserPromptPart):
    """It is sent in the user's role, but a tool wrote it, so it is logged as part of the tool's result."""


class Mixed(NamedTuple):
    """A request with tool results and prompts, by its place in the history."""

    at: int
    request: m.ModelRequest
    prompts: list[int]  # their places among its parts
    spans_runs: bool


def mixed(messages: Sequence[m.ModelMessage]) -> Iterator[Mixed]:
    for at, (before, message) in enumerate(pairwise(messages), 1):
        if message.kind == "request" and len(message.parts) > 1 and isinstance(message.parts[0], m.ToolReturnPart):
            prompts = [place for place, part in enumerate(message.parts) if part.part_kind == "user-prompt"]
            if prompts:
                yield Mixed(at, message, prompts, message.run_id is None or message.run_id != before.run_id)


def authors(history: Sequence[Json]) -> dict[str, str]:
    """The role under which each text of a user or a tool was logged. If both wrote one, it is the user's."""
    said = (message for role in ("tool", "user") for message in history if message["role"] == role)
    parts = ((part, each["role"]) for each in said for part in parts_of(each.get("content") or ""))
    return {part["text"]: role for part, role in parts if part["type"] == "text" and part["text"]}


def attributed(
    messages: Sequence[m.ModelMessage], run: RunContext[Any], logged: Mapping[str, str]
) -> list[m.ModelMessage]:
    """The history with its asides marked. What the session has ``logged`` keeps its author."""
    marked = list(messages)
    for at, request, prompts, spans_runs in mixed(messages):
        parts = list(request.parts)
        if not spans_runs:
            is_typed = False
        elif at == len(messages) - 1 and request.run_id in (None, run.run_id):
            is_typed = run.prompt is not None
        elif author := logged.get(_first_text(vars(parts[prompts[-1]])["content"])):
            is_typed = author == "user"
        else:
            is_typed = request.run_id is None  # two requests that were merged; one that resumed has its run's id
        for place in prompts[:-1] if is_typed else prompts:
            parts[place] = Aside(vars(parts[place])["content"])
        marked[at] = replace(request, parts=parts)
    return marked


def _first_text(content: str | Sequence[object]) -> str:
    return content if isinstance(content, str) else next((item for item in content if isinstance(item, str)), "")
