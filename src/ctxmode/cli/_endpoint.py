"""A chat endpoint that speaks OpenAI's protocol."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from ctxmode import formats
from ctxmode.api.explain import excerpt
from ctxmode.api.turn import Turn
from ctxmode.errors import CtxmodeError, missing_extra

_OPENAI = "https://api.openai.com/v1"
_NO_KEY = "no-key"  # the client insists on one


class Overflow(CtxmodeError):
    """The endpoint found the request too long."""


class Endpoint:
    """``OPENAI_API_KEY`` and its sibling variables serve only ``OPENAI_BASE_URL`` or, without that, OpenAI."""

    def __init__(self, url: str | None, key_variable: str | None, timeout: float, body: Mapping[str, Any]) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra("ctxmode chat", "openai") from None
        ambient = os.environ.get("OPENAI_BASE_URL") or _OPENAI
        url = url or ambient
        self._host, self._body, self._errors = _host(url), body, openai
        meant = url.rstrip("/") == ambient.rstrip("/")
        variable = key_variable or ("OPENAI_API_KEY" if meant else "")
        self._key = os.environ.get(variable, "").strip()
        if not self._key and (key_variable or url.rstrip("/") == _OPENAI):
            raise CtxmodeError(
                "No key was found. Set OPENAI_API_KEY, or name a variable that is set with --api-key-env. "
                "A local server needs only --base-url."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise CtxmodeError("The key holds a character that no key has. Copy it again.")
        with _hidden([] if meant else [name for name in os.environ if name.startswith("OPENAI_")]):
            self._client = openai.OpenAI(base_url=url, api_key=self._key or _NO_KEY, timeout=timeout)

    def only_model(self) -> str:
        """The endpoint's model, if it has just one."""
        with self._translated():
            names = [model.id for model in self._client.models.list().data]
        if len(names) != 1:
            raise CtxmodeError(f"Choose a model with --model. {self._host} has: {excerpt(', '.join(names), 300)}")
        return names[0]

    def answer(self, turn: Turn, model: str, show: Callable[[str], object]) -> None:
        """Stream a reply to ``show`` and record it. If the stream fails, what had come is recorded as partial."""
        request: dict[str, Any] = {"model": model, "messages": turn.messages, "extra_body": self._body}
        chunks, finished, spoke = [], False, False
        try:
            with (
                self._translated(),
                self._client.chat.completions.create(
                    **request, stream=True, stream_options={"include_usage": True}
                ) as stream,
            ):
                for chunk in stream:
                    chunks.append(chunk)
                    for choice in (chunk.choices or [])[:1]:
                        finished = finished or choice.finish_reason not in (None, "error")
                        if choice.delta and (text := choice.delta.content or choice.delta.refusal):
                            spoke = True
                            show(text)
        finally:
            if spoke:
                turn.record(chunks, partial=not finished)
        if not (finished and spoke):
            raise CtxmodeError(f"{self._host} {'stopped in mid-reply' if spoke else 'sent no reply'}.")

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except self._errors.APITimeoutError:
            raise CtxmodeError(f"{self._host} did not answer in time. Raise --timeout.") from None
        except self._errors.APIConnectionError:
            raise CtxmodeError(f"The connection to {self._host} failed. Check the server and --base-url.") from None
        except self._errors.APIError as error:
            status, body = getattr(error, "status_code", None), error.body
            said = str(body.get("message") or body) if isinstance(body, dict) else error.message
            said = excerpt(said.replace(self._key or _NO_KEY, "***"), 300)
            fix = " Name the variable that holds its key with --api-key-env." if status in (401, 403) else ""
            kind = Overflow if formats.is_overflow(status, body) else CtxmodeError
            raise kind(f"{self._host} answered {status or 'with an error'}: {said}{fix}") from None
        except (ValueError, AttributeError, TypeError):
            raise CtxmodeError(f"What {self._host} sent is not OpenAI's protocol. Check --base-url.") from None


def _host(url: str) -> str:
    """The part of a URL that is safe to print."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and url.isprintable():
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise CtxmodeError("The base URL is not an http:// or https:// address. Write it like http://localhost:8000/v1")


@contextmanager
def _hidden(names: list[str]) -> Iterator[None]:
    """Keep environment variables from the client, which would turn them into headers."""
    values = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(values)
