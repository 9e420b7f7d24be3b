"""Anthropic Messages."""

import re
from collections.abc import Sequence

from ctxmode.formats.ids import mend_ids
from ctxmode.formats.layout import Draft, function_call, layout_of, words_of
from ctxmode.formats.markers import mark, mark_ends
from ctxmode.formats.models import rules_for
from ctxmode.formats.parts import anthropic_blocks, text_of, text_part
from ctxmode.formats.shapes import Json, Outgoing, as_json, as_object, carried, carrying, filled, only, without
from ctxmode.formats.tools import anthropic_tools

_FIELD = "anthropic"
_VALID_ID = re.compile(r"[A-Za-z0-9_-]+")
_THINKING = ("thinking", "redacted_thinking")
_SERVER_CALLS = ("server_tool_use", "mcp_tool_use")
_OWN_ENDINGS = ("tool_use", "tool_result", "redacted_thinking", "compaction", "container_upload", "mcp_tool_listing")
_TEXT, _CALL = {"type": "text"}, {"type": "tool_use", "call": True}


def is_block(part: Json) -> bool:
    """Whether a part of an assistant's content shows that the message is Anthropic's."""
    return str(part.get("type")).endswith(_OWN_ENDINGS) or "citations" in part or isinstance(part.get("thinking"), str)


def read_assistant(blocks: list[Json], model: str | None = None) -> Json:
    """An assistant's blocks as one chat message. A plain reply carries nothing extra."""
    draft = Draft()
    if model and any(block["type"] in _THINKING for block in blocks):
        draft.layout.append({"type": "model", "name": model})
    for given in blocks:
        block = filled(given, "content")
        if block["type"] == "text":
            apart = bool(draft.layout) and draft.layout[-1]["type"] != "text"
            entry = without(block, "text", "parsed_output", "citations")
            if block.get("citations"):
                entry["citations"] = [without(citation, "file_id") for citation in block["citations"]]
            draft.layout.append(entry | {"span": draft.say(block["text"], new_paragraph=apart)})
        elif block["type"] == "tool_use":
            arguments = block["input"] if isinstance(block["input"], str) else as_json(block["input"])
            draft.call(function_call(block["id"], block["name"], arguments), without(block, "id", "name", "input"))
        else:
            draft.layout.append(block)
    order = [without(entry, "span") for entry in draft.layout]
    calls = [_CALL] * len(draft.calls)
    return draft.message(None if order in (calls, [_TEXT, *calls]) else _FIELD)


def continued(parts: Sequence[Json], model: str | None = None) -> Json:
    """As one message, a reply that came in parts: a prefill and its continuation, or the steps of a paused turn."""
    if not any(_FIELD in part for part in parts):
        begun, rest = "".join(map(text_of, parts[:-1])), text_of(parts[-1])
        return parts[-1] if rest.startswith(begun) else parts[-1] | {"content": begun + rest}  # some servers repeat it
    ids = {str(entry.get("tool_use_id", entry.get("id"))) for part in parts for entry in layout_of(part, _FIELD)}
    blocks = [block for part in parts for block in _assistant_blocks(part, model, False, ids)]
    return read_assistant(blocks, model) | only(parts[-1], "timestamp")


def join_paused(messages: list[Json]) -> list[Json]:
    """A history in which each reply that ran server tools is one message with the replies that went on from it."""
    runs: list[list[Json]] = []
    for message in messages:
        if runs and message["role"] == "assistant" and _may_have_paused(runs[-1][0]):
            runs[-1].append(message)
        else:
            runs.append([message])
    return [continued(run) if run[1:] else run[0] for run in runs]


def _may_have_paused(message: Json) -> bool:
    return not message.get("tool_calls") and any(entry["type"] in _SERVER_CALLS for entry in layout_of(message, _FIELD))


def read_results(message: Json) -> list[Json]:
    """A user message with ``tool_result`` blocks as tool messages, then a user message for the rest."""
    messages, rest = [], []
    for block in message["content"]:
        if block["type"] == "tool_result":
            result = {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block.get("content") or ""}
            others = filled(without(block, "type", "tool_use_id", "content"))
            messages.append(carrying(result, _FIELD, others) | only(message, "timestamp"))
        else:
            rest.append(block)
    return [*messages, message | {"content": rest}] if rest else messages


def to_anthropic(out: Outgoing) -> Json:
    """``system``, ``messages`` and ``tools`` for ``messages.create``, with at most three cache breakpoints."""
    mend_ids(out.messages, _VALID_ID)
    system: list[Json] = []
    messages: list[Json] = []
    paired = _paired_server_calls(out.messages)
    for index, message in enumerate(out.messages):
        role = message["role"]
        if len(message) == 2 and type(text := message.get("content")) is str and text.strip():
            blocks = [text_part(text)]
        elif role == "assistant":
            blocks = _assistant_blocks(message, out.model, index < out.rewritten, paired)
        elif role == "tool":
            role, blocks = "user", [_result_block(message)]
        else:
            blocks = anthropic_blocks(message["content"])
        if role in ("system", "developer"):
            system += blocks
        elif messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    tools = anthropic_tools(out.tools)
    if system or (tools and not tools[-1].get("defer_loading")):
        mark(system or tools)
    mark_ends(messages)
    return filled({"system": system or None, "messages": messages, "tools": tools or None})


def _result_block(message: Json) -> Json:
    block = carried(message, _FIELD) | {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
    content = message.get("content")
    if blocks := anthropic_blocks(content):
        block["content"] = content if isinstance(content, str) else blocks
    return block


def _paired_server_calls(messages: list[Json]) -> set[str]:
    """The ids of server calls that have their result, or that the provider is about to run."""
    called: set[str] = set()
    answered: set[str] = set()
    pending: set[str] = set()
    for message in messages:
        if message["role"] != "tool":
            pending = set()
        if layout := layout_of(message, _FIELD):
            pending = {entry.get("id", "") for entry in layout if entry["type"] in _SERVER_CALLS}
            called |= pending
            answered.update(entry["tool_use_id"] for entry in layout if "tool_use_id" in entry)
    return (called & answered) | pending


def _assistant_blocks(message: Json, model: str | None, stale: bool, paired: set[str]) -> list[Json]:
    calls = [_call_block(call) for call in message.get("tool_calls") or ()]
    layout = layout_of(message, _FIELD)
    if not layout:
        return [*anthropic_blocks(message.get("content") or text_of(message)), *calls]
    text, intact = words_of(message, layout)
    thinks = _keeps_thinking(layout, model, stale)
    blocks: list[Json] = []
    for entry in layout:
        kind = entry["type"]
        if "call" in entry:
            blocks.append(without(entry, "call") | calls.pop(0))
        elif "span" in entry:
            if intact and (words := text[slice(*entry["span"])]).strip():
                blocks.append(_text_block(entry, words, stale))
        elif kind in _THINKING:
            if thinks and (kind != "thinking" or entry.get("signature") or not rules_for(model).own_thinking):
                blocks.append(entry)
        elif kind in _SERVER_CALLS or "tool_use_id" in entry:
            if entry.get("tool_use_id", entry.get("id")) in paired:
                blocks.append(entry)
        elif kind != "model":
            blocks.append(entry)
    if not intact or all(block["type"] in _THINKING for block in blocks):
        place = next((index for index, block in enumerate(blocks) if block["type"] == "tool_use"), len(blocks))
        blocks[place:place] = anthropic_blocks(text_of(message))
    return blocks


def _keeps_thinking(layout: list[Json], model: str | None, stale: bool) -> bool:
    """Stale thinking goes, even in an open tool round, where the model would refuse it. Other models need it there."""
    signer = layout[0].get("name") if layout[0]["type"] == "model" else None
    rules = rules_for(model or signer)
    if signer and rules.own_thinking and not rules_for(signer).own_thinking:
        return False
    return not (stale and rules.binds_thinking)


def _text_block(entry: Json, words: str, stale: bool) -> Json:
    """A citation of a document names it by its position in the request, which a fold can change."""
    block = without(entry, "span", "citations") | text_part(words)
    citations = [
        citation
        for citation in entry.get("citations", ())
        if not (stale and only(citation, "document_index", "search_result_index"))
    ]
    return block | {"citations": citations} if citations else block


def _call_block(call: Json) -> Json:
    """Anthropic takes only an object as input, so anything else goes as text under ``input``."""
    body = call.get("function") or carried(call, "custom")
    text = body.get("arguments", body.get("input")) or "{}"
    arguments = as_object(text)
    return {
        "type": "tool_use",
        "id": call["id"],
        "name": body.get("name", "tool"),
        "input": {"input": text} if arguments is None else arguments,
    }
