"""Smaller copies of a message, each with a visible marker. The log keeps the whole."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from ctxmode.config.setup import Setup
from ctxmode.engine.log.events import Said
from ctxmode.engine.log.kinds import Cut
from ctxmode.language.labels import Labels
from ctxmode.language.names import defined
from ctxmode.language.words import identifiers
from ctxmode.lazy import lazy
from ctxmode.messages import Message, text_of
from ctxmode.understand.tools.outline import outlined, runs, telling_faults, without_repeats
from ctxmode.understand.tools.record import failed
from ctxmode.understand.tools.result import Result, is_flagged

_ESSENTIAL = ("role", "tool_call_id", "tool_calls")
_FLAGS = ("is_error", "status")
_NAME = 64  # characters
_LONG_TOKEN = 8  # characters; few texts have more for each token
_LONGEST_TOKEN = 64  # characters; bounds how much of a huge text is looked at
_SCANNED = 1_000_000  # characters in which identifiers are looked for
_OUTLINE = (0.5, 0.9)  # of the room: first what leaves half for identifiers
_RUN_ENDS = (1024, 256, 64, 16, 4, 1)  # lines that stay at each end of a run of similar ones
_FAULTS = 5
_LINE = 200  # characters that are given up so that a cut falls between lines


def cleared(said: Said, result: Result, label: str, setup: Setup, labels: Labels) -> Said:
    """A tool result without its content, but for any failure that it reports."""
    text = f"{labels[label].format(seq=said.seq)} {failed(result, labels)}"
    body = _bare(said.body) | {"content": text.rstrip()}
    return replace(said, body=body, tokens=setup.tokens(body), cut=Cut.CLEARED)


def shortened(said: Said, limit: int, setup: Setup, labels: Labels) -> Said:
    """The message in about ``limit`` tokens: its outline or its two ends, and the identifiers and errors in the rest.

    Attachments and reasoning go only if they would leave the text less than half the room. Calls never change, since
    a model copies what it sees. So the result can be over the limit, as it can where even the marker is.
    """
    if said.tokens <= limit:
        return said
    body = said.body
    parts = body["content"] if isinstance(body.get("content"), list) else []
    text = "\n".join([text_of(body), *filter(None, map(_document_text, parts))])
    media = [part for part in parts if part["type"] != "text" and not _document_text(part)]
    beside = setup.tokens(body | {"content": media})
    if beside > limit // 2 and not _is_within(text, limit - beside, setup):
        body = _bare(body)
        text = f"{labels['media']} {text}" if media else text
        media = []
    room = limit - setup.tokens(body | {"content": media})
    cutter = _Cutter(text, said, setup, labels)
    while True:
        cut = cutter.within(room)
        smaller = body | {"content": [{"type": "text", "text": cut}, *media] if media else cut}
        tokens = setup.tokens(smaller)
        if tokens <= limit or room <= 0:
            return replace(said, body=smaller, tokens=tokens, cut=Cut.SHORTENED) if tokens < said.tokens else said
        room -= max(tokens - limit, room // 16)


def _document_text(part: Message) -> str:
    """The words of a plain-text document, which can be cut like any other text."""
    source = part.get("source")
    return str(source.get("data")) if isinstance(source, dict) and source.get("type") == "text" else ""


def _bare(body: Message) -> Message:
    """What a provider demands of the message, and the mark of a result that failed."""
    bare = {key: body[key] for key in _ESSENTIAL if key in body}
    if isinstance(body.get("name"), str) and len(body["name"]) <= _NAME:
        bare["name"] = body["name"]
    if body["role"] == "tool" and is_flagged(body):
        bare |= _flags(body)
        bare |= {key: flags for key, field in body.items() if isinstance(field, dict) and (flags := _flags(field))}
    return bare


def _flags(fields: Message) -> Message:
    return {key: fields[key] for key in _FLAGS if key in fields and is_flagged({key: fields[key]})}


class _Cutter:
    """One text, read once and cut to any size."""

    def __init__(self, text: str, said: Said, setup: Setup, labels: Labels) -> None:
        self._text = text
        self._said = said
        self._setup = setup
        self._labels = labels

    def within(self, room: int) -> str:
        room -= self._setup.count(self._marker(())) + 2
        if self._fits(self._text, room):
            return f"{self._text}\n{self._marker(())}"
        for share in _OUTLINE:
            outline = outlined(self._text, partial(self._fits, room=int(share * room)), self._labels)
            if outline:
                return f"{outline}\n{self._marker(self._listed(room - self._setup.count(outline), outline))}"
        for ends in _RUN_ENDS if self._runs else ():
            lines = without_repeats(self._runs, ends, self._labels)
            if self._fits(lines, room * 3 // 4 if ends == 1 else room // 2):
                return f"{lines}\n{self._marker(self._listed((room - self._setup.count(lines)) // 4, lines))}"
        return self._ends(room)

    def _ends(self, room: int) -> str:
        setup = self._setup
        text = self._lines
        if faults := _start("\n".join(self._faults), room // 4, setup):
            room -= setup.count(faults) + 3
        share = room * 3 // 4 if self._is_data else room // 4
        listed = self._listed(min(room - min(room // 2, 40), share), "")
        room -= setup.count(self._labels["identifiers"] + " ".join(listed)) if listed else 0
        tail = _start(text[: -room * _LONGEST_TOKEN - 1 : -1], room // 3, setup, backwards=True) if room > 80 else ""
        tail = tail[tail.find("\n", 0, min(_LINE, len(tail) // 2)) + 1 :]
        head = _start(text, room - setup.count(tail), setup)
        end = head.rfind("\n", max(len(head) - _LINE, len(head) // 2))
        head = head[:end] if end > 0 else head
        seen = set(identifiers(f"{head} {tail}"))
        marker = self._marker([code for code in listed if code not in seen and f" {code}(" not in head])
        faults = "\n".join(line for line in faults.split("\n") if line not in head and line not in tail)
        return "\n".join(filter(None, (head, marker, faults and f"{faults}\n…", tail)))

    def _listed(self, room: int, shown: str) -> list[str]:
        """As many of the identifiers and definitions that are not shown as fit."""
        seen = set(identifiers(shown))
        codes = [code for code in self._codes[: max(room, 0) + len(seen)] if code not in seen]
        room -= self._setup.count(self._labels["identifiers"])
        return _start(" ".join(codes) + " ", room, self._setup).split(" ")[:-1] if codes else []

    def _fits(self, text: str, room: int) -> bool:
        return _is_within(text, room, self._setup)

    def _marker(self, codes: Sequence[str]) -> str:
        more = self._labels["identifiers"] + " ".join(codes) if codes else ""
        return self._labels["shortened"].format(seq=self._said.seq, identifiers=more)

    @lazy
    def _is_data(self) -> bool:
        """Whether its identifiers matter more than its lines."""
        return self._text.lstrip()[:1] in ("[", "{") or "\n" not in self._text or self._said.role != "tool"

    @lazy
    def _lines(self) -> str:
        return without_repeats(self._runs, 1, self._labels) if self._runs else self._text

    @lazy
    def _runs(self) -> list[list[str]]:
        """Those of a tool's output, if it repeats itself."""
        found = runs(self._text) if self._said.role == "tool" else []
        return found if any(len(run) > 3 for run in found) else []

    @lazy
    def _codes(self) -> list[str]:
        return list(dict.fromkeys([*defined(self._text), *identifiers(self._text[:_SCANNED])]))

    @lazy
    def _faults(self) -> list[str]:
        return telling_faults(self._lines, _FAULTS)


def _is_within(text: str, room: int, setup: Setup) -> bool:
    """A text that is far too long shows that by its start."""
    start = max(room, 0) * _LONG_TOKEN
    if len(text) > room * _LONGEST_TOKEN or (len(text) > 2 * start and setup.count(text[:start]) > room):
        return False
    return setup.count(text) <= room


def _start(text: str, room: int, setup: Setup, *, backwards: bool = False) -> str:
    """About the longest start of the text within ``room`` tokens. A reversed text comes back the right way round."""
    direction = -1 if backwards else 1
    length = min(len(text), max(room, 0) * _LONG_TOKEN)
    while length and (tokens := setup.count(text[:length][::direction])) > room:
        length = min(length * room // tokens, length - 1 - length // 50)
    return text[:length][::direction]
