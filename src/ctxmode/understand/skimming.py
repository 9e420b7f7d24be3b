"""Reading what a fold takes out: the newest messages in full, and of older ones those that stand out.

So the cost depends little on how much is folded at once.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ctxmode.language.analysis import Part
from ctxmode.language.layout import has_shape
from ctxmode.language.lexicon import news
from ctxmode.understand import gist
from ctxmode.understand.gist import ASIDE, LASTING, STATED, Remark
from ctxmode.understand.passage import Passage
from ctxmode.understand.question import subject

_SAMPLE = 64  # newest messages that tell what kind of talk this is
_WORKING = 0.2  # the share of requests among the user's messages from which nothing is small talk
_NEW_TOPIC = 0.2  # the most of its words that a new topic shares with the two exchanges before it
_START = 1_000  # characters of a message that are skimmed
_BRIEF = 60  # tokens of a reply that may only say what was done
_AROUND = 4  # messages before one on which its remarks depend


class Skimmer:
    """Reads one topic's messages for its folds, and keeps what it has `read_ahead` until a fold takes that."""

    def __init__(self) -> None:
        self._ready: dict[tuple[Passage, ...], _Reading] = {}

    def read_ahead(self, messages: Sequence[Passage], start: int) -> list[tuple[Passage, list[Remark]]]:
        """The messages from `start` on, with their remarks."""
        found = []
        for at in range(start, len(messages)):
            around = _around(messages, at)
            reading = self._ready[around] = self._ready.get(around) or _read(around)
            found.append((messages[at], reading.remarks))
        return found

    def skim(self, folded: Sequence[Passage], enough: int, horizon: int) -> Iterator[tuple[Passage, int, list[Remark]]]:
        """Messages, newest first, each with its age in tokens and its remarks.

        All are read until the remarks make `enough` tokens. Beyond the age of `horizon`, only references count.
        """
        ready = self._ready.copy()
        last = folded[-1].seq if folded else 0
        self._ready = {around: reading for around, reading in ready.items() if around[-1].seq > last}
        asked = [Part(each.text[:200]).requests for each in folded[-_SAMPLE:] if each.role == "user"]
        least = {"user": STATED if sum(asked) >= _WORKING * len(asked) else ASIDE, "assistant": ASIDE}
        age = 0
        for at in reversed(range(len(folded))):
            each = folded[at]
            age += each.tokens
            around = _around(folded, at)
            if enough > 0:
                remarks = _weighed(ready.get(around) or _read(around), least[each.role])
                enough -= 8 + each.tokens * sum(len(remark.text) for remark in remarks) // len(each.text)
                yield each, age, remarks
            elif _has_reference(each) or (age <= horizon and _stands_out(around)):
                remarks = _weighed(_read(around), least[each.role])
                yield each, age, [remark for remark in remarks if remark.weight > ASIDE]


class _Reading(NamedTuple):
    remarks: list[Remark]
    opening: int | None = None  # the remark with which the user opens a topic


def _around(messages: Sequence[Passage], at: int) -> tuple[Passage, ...]:
    """A message after those that bear on it."""
    return tuple(messages[max(at - _AROUND, 0) : at + 1])


def _read(around: Sequence[Passage]) -> _Reading:
    *before, said = around
    if said.role != "user":
        requests = [near.text for near in before[-3:] if near.role == "user"]
        return _Reading(list(gist.from_assistant(said.text, requests)))
    offer = before[-1].text if before and before[-1].role != "user" else ""
    remarks = list(gist.from_user(said.text, offer))
    if not (remarks and _opens_topic(around)):
        return _Reading(remarks)
    return _Reading(remarks, max(range(len(remarks[:3])), key=lambda at: min(len(news(remarks[at].text)), 4)))


def _weighed(reading: _Reading, least: float) -> list[Remark]:
    """The remarks, with `least` for small talk, and double for the one that opens a topic."""
    remarks = [each._replace(weight=least) if each.weight == ASIDE else each for each in reading.remarks]
    if reading.opening is not None and (opening := remarks[reading.opening]).weight < LASTING:
        remarks[reading.opening] = opening._replace(weight=2 * opening.weight)
    return remarks


def _has_reference(message: Passage) -> bool:
    return message.role == "user" and gist.has_reference(Part(message.text[:_START]))


def _stands_out(around: Sequence[Passage]) -> bool:
    """Whether a message may have a remark that outweighs those of newer ones."""
    said = around[-1]
    if said.role == "user":
        return gist.may_last(Part(said.text[:_START])) or _opens_topic(around)
    is_work = any(has_shape(said.text, shape) for shape in gist.ALWAYS_WORK)
    return is_work or (said.tokens <= _BRIEF and gist.commits(Part(said.text)))


def _opens_topic(around: Sequence[Passage]) -> bool:
    keys = subject(around[-1].text)
    if len(keys) < 3:
        return False
    earlier = " ".join([each.text[:_START] for each in around[-2::-1]]).lower()
    shared = (key for key in keys if key[:5] in earlier)
    too_many = islice(shared, int(_NEW_TOPIC * len(keys)), None)
    return not any(too_many)
