"""Recognising the error of a request that is too long for the model."""

import re

from ctxmode.formats.shapes import only, plain

_SIGNS = re.compile(
    "context_length_exceeded|exceeds the context window"  # OpenAI
    "|prompt is too long|request_too_large|exceed context limit"  # Anthropic
    "|input token count|number of tokens allowed"  # Gemini
    "|maximum context length|reduce the length of the messages"  # vLLM, OpenRouter, Groq, DeepSeek
    "|range of input length should be"  # DashScope
    "|exceed_context_size_error"  # llama.cpp
    "|longer than the context length",  # Ollama
    re.IGNORECASE,
)
_STATUSES = (None, 200, 400, 413, 422)  # an error inside a stream has no status, or 200
_START = 2000  # characters of a text that are looked at


def is_overflow(status: int | None, body: object) -> bool:
    """Whether this is a context-overflow error. ``body`` is a body, its error or an event, parsed or not."""
    return status in _STATUSES and _says_so(body, depth=4)


def _says_so(body: object, depth: int) -> bool:
    if isinstance(body, bytes):
        body = body[:_START].decode(errors="replace")
    if isinstance(body, str):
        return bool(_SIGNS.search(body, 0, _START))
    data = plain(body)
    if isinstance(data, dict):
        data = list(only(data, "error", "response", "code", "type", "message").values())
    return depth > 0 and isinstance(data, list) and any(_says_so(each, depth - 1) for each in data[:5])
