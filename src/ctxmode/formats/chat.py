"""OpenAI Chat Completions, and the servers that imitate it."""

import re

from ctxmode.formats.ids import mend_ids
from ctxmode.formats.markers import mark, mark_ends
from ctxmode.formats.models import Rules, rules_for
from ctxmode.formats.parts import chat_part, listed, origin, text_part
from ctxmode.formats.shapes import Json, Outgoing, carried, filled, plain, without

_NOT_SENT = ("anthropic", "responses", "langchain", "pydantic_ai", "annotations")
_UNSIGNED = "skip_thought_signature_validator"  # Gemini's own word for a call that it did not make
_ORDINARY = Rules()


def read_assistant(given: Json) -> Json:
    """A reply without the nulls and the fields that only a response may have. Speech is kept as its transcript."""
    message = {"role": "assistant", "content": None} | filled(without(given, "parsed", "audio", "tool_calls"))
    if not message.get("annotations"):
        message.pop("annotations", None)
    if given.get("audio") and not message["content"]:
        message["content"] = given["audio"].get("transcript")
    if given.get("tool_calls"):
        message["tool_calls"] = [_read_call(plain(call)) for call in given["tool_calls"]]
    return message


def _read_call(given: Json) -> Json:
    call = filled(without(given, "index"))
    if "function" in call:
        call["function"] = without(call["function"], "parsed_arguments")
    return call


def to_chat(out: Outgoing) -> list[Json]:
    """The ``messages`` of a chat request. Chat messages keep their fields; what other APIs need is left out."""
    messages = out.messages
    unusual = [each for each in messages if len(each) != 2 or type(each.get("content")) is not str]
    attached = {id(message): media for message in unusual if (media := _convert(message))}
    if attached:
        messages = _with_attachments(messages, attached)
    if (rules := rules_for(out.model)) != _ORDINARY:
        _comply(messages, unusual, rules)
    return messages


def _convert(message: Json) -> list[Json]:
    """Put a message into chat form, and give the attachments that it cannot hold."""
    for field in _NOT_SENT:
        message.pop(field, None)
    content = message.get("content")
    if not content and message.get("refusal"):
        message["content"] = message.pop("refusal")
    if not isinstance(content, list) or all(origin(part) in (None, "chat") for part in content):
        return []
    parts = message["content"] = [chat_part(part) for part in content]
    if message["role"] != "tool":
        return []
    message["content"] = [part for part in parts if part["type"] == "text"] or "[attached below]"
    return [part for part in parts if part["type"] != "text"]


def _with_attachments(messages: list[Json], attached: dict[int, list[Json]]) -> list[Json]:
    """A chat tool result holds text only, so its images and files follow the results in a user message."""
    sent: list[Json] = []
    waiting: list[Json] = []
    for message, following in zip(messages, [*messages[1:], {}], strict=True):
        sent.append(message)
        if id(message) in attached:
            waiting += (text_part("[attached to a tool result above]"), *attached[id(message)])
        if waiting and following.get("role") != "tool":
            if following.get("role") == "user":
                following["content"] = [*waiting, *listed(following["content"])]
            else:
                sent.append({"role": "user", "content": waiting})
            waiting = []
    return sent


def _comply(messages: list[Json], unusual: list[Json], rules: Rules) -> None:
    if rules.longest_id:
        mend_ids(unusual, re.compile(f".{{1,{rules.longest_id}}}"))
    if rules.needs_reasoning_content:
        for message in messages:
            if message["role"] == "assistant" and message.get("reasoning_content") is None:
                message["reasoning_content"] = ""
    if rules.needs_signature:
        for call in (message["tool_calls"][0] for message in messages if message.get("tool_calls")):
            extra = carried(call, "extra_content")
            call["extra_content"] = extra | {"google": {"thought_signature": _UNSIGNED} | carried(extra, "google")}
    if rules.needs_markers:
        for message in messages:
            if message["role"] != "assistant":
                message["content"] = listed(message["content"])
        mark_ends(messages)
        if messages and messages[0]["role"] in ("system", "developer"):
            mark(messages[0]["content"])
