"""A model behind an OpenAI-compatible or Anthropic API, asked through the official SDK."""

import inspect
import os
import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from ctxmode.core.limits import check_name
from ctxmode.core.settings import unknown
from ctxmode.errors import CtxmodeError, missing_extra
from ctxmode.formats import is_overflow
from ctxmode.models.answers import Answer, ModelError, read_answer

SMALL_WINDOW = 4096  # what local servers start with; some cut a longer prompt without a word
_HOSTED_WINDOW = 32_000
_NO_KEY = "none"  # the SDKs insist on a key
_OPENAI_REASONING = re.compile(r"(?:^|/)(?:o\d|gpt-(?:[5-9]|\d\d(?!-turbo)))")
_FIXES = {
    401: "Check api_key or api_key_env.",
    403: "Check that the key may use this model.",
    404: "Check the model's name and the url, which for an OpenAI-compatible server usually ends in /v1.",
    429: "Check the account's quota and rate limit.",
}


class _Api(NamedTuple):
    home: str
    key_header: str
    key_prefix: str = ""
    account_headers: tuple[str, ...] = ()


_APIS = {
    "openai": _Api("https://api.openai.com", "Authorization", "Bearer ", ("OpenAI-Organization", "OpenAI-Project")),
    "anthropic": _Api("https://api.anthropic.com", "X-Api-Key"),
}


def check_number(name: str, value: Any, least: float, *, whole: bool = False) -> None:
    """Refuse a setting that is not a finite number of at least ``least``."""
    if type(value) not in ((int,) if whole else (int, float)) or not least <= value < 1e9:
        raise CtxmodeError(f"{name} must be a {'whole ' * whole}number of at least {least}.")


class Endpoint:
    """A function from a prompt to the model's text, for ``summarizer=`` and ``classifier=``.

    Without ``url``, the SDK finds the address and the key in its usual variables. Any other server gets only the key
    in ``api_key`` or in the variable ``api_key_env``. ``window`` is the model's context length in tokens, of which
    ``max_output`` are kept for the answer and its thinking. ``extra`` holds further fields for each request's body.
    """

    def __init__(
        self,
        model: str,
        url: str | None = None,
        *,
        api: Literal["openai", "anthropic"] = "openai",
        api_key: str | None = None,
        api_key_env: str | None = None,
        window: int | None = None,
        max_output: int | None = None,
        temperature: float | None = 0.2,
        timeout: float = 120.0,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        if api not in list(_APIS):
            raise unknown("api", api, _APIS)
        self.model, self.api, self._url = check_name("model's name", model), api, url
        self.url = None if url is None else _shown(url)
        self._at_home = self.url is None or self.url.removesuffix("/v1") == _APIS[api].home
        self.window = (_HOSTED_WINDOW if self._at_home else SMALL_WINDOW) if window is None else window
        check_number("window", self.window, 256, whole=True)
        self.max_output = min(self.window // 4, 4096) if max_output is None else max_output
        check_number("max_output", self.max_output, 1, whole=True)
        check_number("timeout", timeout, 0.001)
        check_number("temperature", 0 if temperature is None else temperature, 0)
        if self.max_output > self.window // 2:
            raise CtxmodeError(f"max_output takes over half of the window of {self.window}. Lower it, or raise window.")
        if not isinstance(extra, Mapping | None):
            raise CtxmodeError("extra must be a table of fields to add to each request.")
        self.timeout, self._extra = timeout, dict(extra or {})
        refuses = api == "anthropic" or "claude" in model.lower() or _OPENAI_REASONING.search(model.lower())
        self.temperature = None if refuses else temperature
        self._key = _key(api_key, api_key_env)
        try:
            self._sdk = import_module(api)
        except ImportError:
            raise missing_extra(f"An endpoint with api={api!r}", api) from None
        self._clients = {os.getpid(): self._connect()}  # a forked process must not share its parent's connections

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        """An endpoint from a table whose keys are the constructor's arguments."""
        known = inspect.signature(cls).parameters
        for key in table.keys() - known.keys():
            raise unknown("key", key, known, " in a model's table")
        if "model" not in table:
            raise CtxmodeError('A model\'s table names no model. Add model = "…" to it.')
        return cls(**table)

    def __repr__(self) -> str:
        return f"Endpoint({self.model!r}, url={self.url!r}, api={self.api!r})"

    def __call__(self, prompt: str) -> str:
        """The whole answer. One that was cut off raises ``ModelError``."""
        answer = self.ask(prompt)
        if answer.cut_off:
            raise ModelError(f"The answer of {self!r} was cut off. Raise max_output, now {self.max_output}.")
        return answer.text

    def ask(self, prompt: str, *, timeout: float | None = None) -> Answer:
        """The answer with its usage, even if it was cut off. With a ``timeout`` of its own, it is tried only once."""
        temperature = self.temperature
        try:
            return read_answer(self._send(prompt, temperature, timeout))
        except self._sdk.APIError as error:  # its text may quote the prompt or the key, so it goes no further
            status, body = getattr(error, "status_code", None), error.body
            timed_out = isinstance(error, self._sdk.APITimeoutError)
        except (TypeError, ValueError) as error:
            raise ModelError(f"The SDK could not ask {self!r} ({type(error).__name__}). Check url and key.") from None
        if status is None:
            cause = "did not answer in time. Raise timeout" if timed_out else "could not be reached. Check the url"
            raise ModelError(f"{self!r} {cause}.")
        if is_overflow(status, body):
            raise ModelError(f"The prompt was too long for {self!r}. Lower window, now {self.window}.", overflow=True)
        if status in (400, 422) and temperature is not None and "temperature" in str(body):
            self.temperature = None
            return self.ask(prompt, timeout=timeout)
        raise ModelError(f"{self!r} answered with status {status}. {_FIXES.get(status, 'See the log of its server.')}")

    def _send(self, prompt: str, temperature: float | None, timeout: float | None) -> object:
        client = self._clients.get(os.getpid()) or self._clients.setdefault(os.getpid(), self._connect())
        if timeout is not None:
            client = client.with_options(timeout=timeout, max_retries=0)
        request: dict[str, Any] = {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        if self.api == "anthropic":
            return client.messages.create(**request, max_tokens=self.max_output, extra_body=self._extra)
        newer = _OPENAI_REASONING.search(self.model.lower())  # they refuse max_tokens; other vendors know only that
        request["max_completion_tokens" if newer else "max_tokens"] = self.max_output
        if temperature is not None:
            request["temperature"] = temperature
        response = client.chat.completions.create(**request, extra_body=self._extra)
        if isinstance(response, str):  # the SDK hands back a web page as it is
            raise ModelError(f"{self!r} answered with something other than a completion. Check the url.")
        return response

    def _connect(self) -> Any:
        sdk, api, key, url, headers = self._sdk, _APIS[self.api], self._key, self._url, {}
        if not self._at_home:  # nothing that the environment holds for the provider may go to another server
            key = key or _NO_KEY
            lines = os.environ.get(f"{self.api.upper()}_CUSTOM_HEADERS", "").splitlines()
            for name in (*api.account_headers, api.key_header, *(line.partition(":")[0].strip() for line in lines)):
                headers[name] = api.key_prefix + key if name.lower() == api.key_header.lower() else sdk.omit
        if url and self.api == "anthropic":
            url = url.rstrip("/").removesuffix("/v1")
        make = sdk.OpenAI if self.api == "openai" else sdk.Anthropic
        http = sdk.DefaultHttpxClient(follow_redirects=False)  # a redirect would take the key and the text elsewhere
        try:
            client = make(api_key=key, base_url=url, timeout=self.timeout, default_headers=headers, http_client=http)
        except getattr(sdk, f"{make.__name__}Error"):
            client = None
        if client is None or not any(getattr(client, name, None) for name in ("api_key", "auth_token", "credentials")):
            raise CtxmodeError(f"{self!r} has no key. Set {self.api.upper()}_API_KEY, or pass api_key_env or url.")
        return client


def _shown(url: object) -> str:
    """The address without any password or query."""
    try:
        parts = urlsplit(url) if isinstance(url, str) and url.isprintable() else None
        if parts and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise CtxmodeError("url must be an http:// or https:// address, such as http://localhost:11434/v1.")


def _key(key: object, variable: object) -> str | None:
    if variable is not None:
        if key is not None:
            raise CtxmodeError("Both api_key and api_key_env are given. Keep one.")
        if not (key := os.environ.get(str(variable))):
            name = variable if re.fullmatch(r"[A-Z_][A-Z_0-9]*", str(variable)) else "that it names"  # it may be a key
            raise CtxmodeError(f"api_key_env: the variable {name} is not set. Put the key in it.")
    if key is None:
        return None
    if not isinstance(key, str) or not re.fullmatch(r"[!-~]+", key.strip()):
        raise CtxmodeError("The API key is blank, or holds a space or a character outside ASCII. Copy it again.")
    return key.strip()
