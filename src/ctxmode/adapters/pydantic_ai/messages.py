"""Pydantic AI's messages as chat dicts, and back.

The field ``pydantic_ai`` is stored, so its shape is a promise. It lists parts as Pydantic AI serialises them, with
``type`` for ``part_kind``. On a reply it is a layout (see ``ctxmode.formats``) after a ``model`` entry. On another
message, an entry with ``own`` is the part that the message was made from, and the rest are parts that followed it;
an ``aside`` entry says which of a result's content parts went as a user prompt of their own.
An attachment is a content part of type ``file`` with the item under ``pydantic_ai``.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic_ai import messages as m

from ctxmode.adapters.common import pieces, thinking_is_void, usage
from ctxmode.adapters.pydantic_ai.asides import Aside
from ctxmode.formats import Outgoing, Usage
from ctxmode.formats.layout import Draft, function_call
from ctxmode.formats.parts import chat_part, listed, text_part
from ctxmode.formats.shapes import Json, carried, filled, name_and_arguments, only, without
from ctxmode.messages import INSTRUCTING, text_of

_FIELD = "pydantic_ai"
_BYTES = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)
_ASKED: TypeAdapter[Any] = TypeAdapter(list[m.ModelRequestPart], config=_BYTES)
_ANSWERED: TypeAdapter[Any] = TypeAdapter(list[m.ModelResponsePart], config=_BYTES)
_ATTACHED: TypeAdapter[Any] = TypeAdapter(list[m.UserContent], config=_BYTES)
_IN_THE_PROMPT = ("instruction-baseline", "instruction-delta")  # the run's instructions are already up to date
_LOCAL = ("metadata", "ui_visibility")  # never sent to a model


def read(messages: Sequence[m.ModelMessage]) -> list[Json]:
    """Chat dicts. System prompt parts become system messages."""
    said: list[Json] = []
    waiting: list[Json] = []  # parts with no message of their own, which travel with a neighbour
    for message in messages:
        if isinstance(message, m.ModelResponse):
            said.append(read_reply(message))
            continue
        for part in message.parts:
            if isinstance(part, m.SystemPromptPart):
                said.append({"role": "system", "content": part.content})
            elif isinstance(part, Aside):
                _add_aside(said[-1], part)
            elif own := _read_part(part):
                said.append(own)
            elif part.part_kind not in _IN_THE_PROMPT:
                waiting.append(_dump(_ASKED, part))
        if waiting and said and said[-1]["role"] in ("user", "tool"):
            said[-1][_FIELD] = [*said[-1].get(_FIELD, ()), *waiting]
            waiting = []
    return said


def _add_aside(result: Json, aside: Aside) -> None:
    content = listed(result["content"] or "(empty)")
    result["content"] = [*content, *_attach([aside.content] if isinstance(aside.content, str) else aside.content)]
    result[_FIELD] = [*result.get(_FIELD, ()), {"type": "aside", "from": len(content), "to": len(result["content"])}]


def _read_part(part: Any) -> Json | None:
    if isinstance(part, m.UserPromptPart):
        return {"role": "user", "content": part.content if isinstance(part.content, str) else _attach(part.content)}
    if isinstance(part, m.RetryFeedbackPart):
        source = {"type": "text", "media_type": "text/plain", "data": part.model_response()}  # a document pins nothing
        own = _dump(_ASKED, part) | {"own": "feedback"}
        return {"role": "user", "content": [{"type": "document", "source": source}], _FIELD: [own]}
    if not isinstance(part, m.ToolReturnPart):
        return None
    text = part.model_response_str(wrap_if_error=False)
    files = part.files
    message = {"role": "tool", "tool_call_id": part.tool_call_id, "content": _attach([text, *files]) if files else text}
    if part.outcome != "success" or part.tool_kind:
        rest = without(_dump(_ASKED, part), "content", "tool_name", "tool_call_id", *_LOCAL)
        message[_FIELD] = [rest | {"own": "text" if files or isinstance(part.content, str) else "json"}]
    return message


def _attach(items: Sequence[Any]) -> list[Json]:
    """Cache points are not stored, since a caller moves them."""
    return [
        text_part(item if isinstance(item, str) else item.content)
        if isinstance(item, str | m.TextContent)
        else {"type": "file", _FIELD: _ATTACHED.dump_python([item], mode="json")[0]}
        for item in items
        if not isinstance(item, m.CachePoint)
    ]


def read_reply(response: m.ModelResponse) -> Json:
    """A reply of plain text and calls carries nothing extra."""
    draft = Draft()
    plain = True
    draft.layout.append(filled({"type": "model", "name": response.model_name, "provider": response.provider_name}))
    for part in response.parts:
        simple = _is_simple(part)
        plain = plain and simple
        entry = {"type": part.part_kind} if simple else _dump(_ANSWERED, part)
        if isinstance(part, m.TextPart):
            span = draft.say(part.content, new_paragraph=draft.layout[-1]["type"] != "text")
            draft.layout.append(without(entry, "content") | {"span": span})
        elif isinstance(part, m.ToolCallPart):
            call = function_call(part.tool_call_id, part.tool_name, part.args_as_json_str())
            draft.call(call, without(entry, "tool_call_id", "tool_name", "args"))
        else:
            draft.layout.append(entry)
    return draft.message(None if plain else _FIELD)


def _is_simple(part: Any) -> bool:
    if type(part) is m.TextPart:
        return not (part.id or part.provider_details or part.citations)
    return type(part) is m.ToolCallPart and not (part.id or part.provider_details or part.tool_kind)


def _dump(adapter: TypeAdapter[Any], part: Any) -> Json:
    data = filled(without(adapter.dump_python([part], mode="json")[0], "timestamp"), "content")
    return {"type": data.pop("part_kind")} | data


def _load(adapter: TypeAdapter[Any], entry: Json) -> Any:
    return adapter.validate_python([without(entry, "type", "own") | {"part_kind": entry["type"]}])[0]


def write(out: Outgoing) -> list[m.ModelMessage]:
    """The request as new Pydantic AI messages."""
    written: list[m.ModelMessage] = []
    tools: dict[str, str] = {}
    for index, message in enumerate(out.messages):
        if message["role"] == "assistant":
            written.append(_write_reply(message, index < out.rewritten, out.model))
            tools |= {call["id"]: name_and_arguments(call)[0] for call in message.get("tool_calls") or ()}
        elif written and isinstance(last := written[-1], m.ModelRequest):
            last.parts = [*last.parts, *_write_parts(message, tools)]
        else:
            written.append(m.ModelRequest(_write_parts(message, tools)))
    return written


def with_cache_point(messages: list[m.ModelMessage], given: Sequence[m.ModelMessage]) -> list[m.ModelMessage]:
    """The messages with the caller's last cache point, if there was one, after the newest question."""
    contents = (part.content for part in _questions(given) if not isinstance(part.content, str))
    points = [item for content in contents for item in content if isinstance(item, m.CachePoint)]
    if points and (questions := _questions(messages)):
        content = questions[-1].content
        questions[-1].content = [*([content] if isinstance(content, str) else content), points[-1]]
    return messages


def _questions(messages: Sequence[m.ModelMessage]) -> list[m.UserPromptPart]:
    return [part for message in messages for part in message.parts if isinstance(part, m.UserPromptPart)]


def usage_of(response: m.ModelResponse) -> Usage | None:
    """What the provider counted for the response."""
    used = response.usage
    return usage(used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)


def _write_parts(message: Json, tools: dict[str, str]) -> list[Any]:
    content = message["content"]
    entries = message.get(_FIELD, ())
    if message["role"] in INSTRUCTING:
        return [m.SystemPromptPart(text_of(message))]
    if not entries and message["role"] == "user":
        return [m.UserPromptPart(_detached(content))]
    own = [entry for entry in entries if "own" in entry]
    others = [_load(_ASKED, entry) for entry in entries if "own" not in entry and entry["type"] != "aside"]
    if message["role"] == "user":
        return [*_user_parts(content, own), *others]
    asides = [entry for entry in entries if entry["type"] == "aside"]
    if asides and isinstance(content, list) and len(content) == asides[-1]["to"]:  # or else it was shortened
        others[:0] = [m.UserPromptPart(_detached(content[each["from"] : each["to"]])) for each in asides]
        content = content[: asides[0]["from"]]
    result = m.ToolReturnPart(tools.get(message["tool_call_id"], "tool"), _detached(content), message["tool_call_id"])
    return [_restore(result, own[0]) if own else result, *others]


def _user_parts(content: str | list[Json], feedback: list[Json]) -> Iterator[Any]:
    """Feedback may stand behind our notes, or before the user's next words."""
    for documents, parts in groupby(listed(content), lambda part: part["type"] == "document"):
        if documents and feedback:
            yield from (_load(_ASKED, entry) for entry in feedback)
            feedback = []
        else:
            yield m.UserPromptPart(_detached(list(parts)))


def _detached(content: str | list[Json]) -> Any:
    if isinstance(content, str):
        return content
    items = [_detach(part) for part in content]
    return items[0] if len(items) == 1 and isinstance(items[0], str) else items


def _restore(result: m.ToolReturnPart, entry: Json) -> Any:
    """A result with its outcome and kind. Data that was shortened or cleared stays a text, of no special kind."""
    fields = only(vars(result), "tool_name", "tool_call_id")
    if entry["own"] == "json" and isinstance(result.content, str):
        with suppress(ValueError):
            return _load(_ASKED, entry | fields | {"content": json.loads(result.content)})
    return replace(_load(_ASKED, without(entry, "tool_kind") | fields | {"content": ""}), content=result.content)


def _detach(part: Json) -> Any:
    if item := carried(part, _FIELD):
        return _ATTACHED.validate_python([item])[0]
    part = chat_part(part)
    if url := carried(part, "image_url").get("url") or carried(part, "file").get("file_data"):
        return m.BinaryContent.from_data_uri(url) if url.startswith("data:") else m.ImageUrl(url)
    return part.get("text", f"[{part['type']} not shown]")


def _write_reply(message: Json, stale: bool, model: str | None) -> m.ModelResponse:
    if len(message) == 2 and type(message.get("content")) is str:
        return m.ModelResponse([m.TextPart(message["content"])])
    head: Json = {}
    parts: list[Any] = []
    for piece in pieces(message, _FIELD):
        if piece["type"] == "model":
            head = piece
        elif "call" in piece:
            name, arguments = name_and_arguments(piece["call"])
            call_id = piece["call"]["id"]
            fields = {"tool_name": name, "args": arguments, "tool_call_id": call_id}
            simple = len(piece) == 2
            parts.append(m.ToolCallPart(name, arguments, call_id) if simple else _load(_ANSWERED, piece | fields))
        elif piece["type"] == "text":
            parts.append(_load(_ANSWERED, without(piece, "text") | {"content": piece["text"]}))
        elif not (stale and piece["type"] == "thinking" and thinking_is_void(head.get("name"), model)):
            parts.append(_load(_ANSWERED, piece))
    return m.ModelResponse(parts, model_name=head.get("name"), provider_name=head.get("provider"))
