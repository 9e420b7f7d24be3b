"""What a rule is about, and so which earlier rule a new statement overrides, corrects or takes back."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ctxmode.text.words import plain, terms
from ctxmode.understand.pins.records import Held
from ctxmode.understand.pins.vocabulary import CHOICES, empty, kinds

_NUMERAL = "[一二两三四五六七八九十百千万]"
_NUMBER = re.compile(
    rf"(?<![A-Za-z\d])\d+(?:[.,]\d+)*[kK千万]?|(?<![周期]){_NUMERAL}*[十百千万]{_NUMERAL}*|[二两三四五六七八九](?=[句个条行页天])"
    r"|\b(?i:two|three|four|five|six|seven|eight|nine|ten)\b"
)
_REJECTED = re.compile(r"(?i)(?:\bnot|\bfrom|instead of|不是|从|把)\s*[$£€¥]?$")
_DESTINATION = re.compile(
    r"(?i)(?:\b(?:ship|deliver|send)(?: \w+)? to|address (?:is|to)|[寄送][到往]|地址(?:是|[改换][成为到]))\s*"
)
_NEW_PLACE = re.compile(r"(?:(?i:make (?:that|it)|change (?:that|it) to) (?=[A-Z])|^改[成到](?=\w{2,4}$))")
_CURRENCY = re.compile(r"[$£€¥￥]")
_FLOOR = re.compile(r"(?i)at least|minimum|至少|起码|以上|不[得能]?[少低]于")


class Subject(NamedTuple):
    """What is left of a rule without its wording and its values."""

    about: frozenset[str]
    chosen: frozenset[str]
    negative: bool
    numbered: bool


@lru_cache(maxsize=1024)
def subject(text: str) -> Subject:
    """Chinese counts by character, since the same thing is seldom cut into the same words twice."""
    about, chosen, negative, kind = set(), set(), False, kinds().get
    if place := _DESTINATION.search(text):
        about.add("@destination")
    bare, numbers = _NUMBER.subn(" ", text[: place.start()] if place else text)
    for word in terms(bare):
        part = kind(word, "")[1:]
        negative |= part in ("not", "ban", "hate")
        if part in CHOICES:
            chosen.add(word)
        if part in CHOICES or part == "money":
            about.add(f"@{part}")
        elif word not in empty():
            about.update([word] if word.isascii() else set(word) - empty())
    if _CURRENCY.search(text) or (numbers and not about):
        about.add("@money")
    if _FLOOR.search(text):
        about.add("@floor")
    return Subject(frozenset(about), frozenset(chosen), negative, bool(numbers))


def overrides(new: str, old: str) -> bool:
    """Whether two rules are on one subject, so that only the later can hold."""
    a, b = subject(new), subject(old)
    if not a.about or a.about != b.about:
        return False
    if "@destination" in a.about:
        return a.negative == b.negative
    if "@day" in a.about and a.chosen != b.chosen:
        return False
    return a.chosen == b.chosen or not (a.negative or b.negative) or "@length" in a.about


def overlap(statement: str, old: str) -> float:
    """How much of what a withdrawal names is in an earlier rule, from 0 to 1."""
    a, b = subject(statement), subject(old)
    if a.chosen and b.chosen and a.chosen.isdisjoint(b.chosen) and a.about & b.about <= {"@day", "@code"}:
        return 0.0
    return len(a.about & b.about) / len(a.about) if a.about else 0.0


def corrected(statement: str, held: Sequence[Held], asked: str) -> tuple[Held, str] | None:
    """The newest pin that a correction fits, and its text with the new value."""
    for pin in reversed(held):
        text = _renumbered(statement, pin.text, asked) or _rechosen(statement, pin.text) or _moved(statement, pin.text)
        if text:
            return pin, text
    return None


def _renumbered(statement: str, old: str, asked: str) -> str:
    said, values = list(_NUMBER.finditer(statement)), list(_NUMBER.finditer(old))
    rejected = {plain(n[0]) for n in said if _REJECTED.search(statement, 0, n.start())}
    new = [n[0] for n in said if plain(n[0]) not in rejected]
    values = [n for n in values if plain(n[0]) in rejected] if rejected else values
    if not new or not values:
        return ""
    topic = subject(_NUMBER.sub(" ", statement)).about
    if not rejected and topic.isdisjoint(subject(old).about):
        # With no subject named, a number is the same quantity only if it is of like size and no other is in play.
        values = [n for n in values if abs(_digits(n[0]) - _digits(new[-1])) <= (_digits(n[0]) > 1 < _digits(new[-1]))]
        rival = _digits(new[-1]) == 1 and _NUMBER.search(asked[-400:]) and not any(n[0] in asked for n in values)
        if rival or any(len(word) > 1 for word in topic - {"oop", "typo", "bump", "second", "thought"}):
            return ""
    elif not rejected and overlap(statement, old) < 0.5:
        return ""
    return old[: values[0].start()] + new[-1] + old[values[0].end() :] if len(values) == 1 else ""


def _digits(number: str) -> int:
    """The order of magnitude, as the number of digits before the point."""
    scale = max(
        (size for mark, size in zip("十百千kK万", (1, 2, 3, 3, 3, 4), strict=True) if mark in number), default=0
    )
    return scale + max(1, sum(map(str.isdigit, number.partition(".")[0])))


def _rechosen(statement: str, old: str) -> str:
    a, b = subject(statement), subject(old)
    if len(a.chosen) != 1 or len(b.chosen) != 1 or not a.about <= b.about or a.negative:
        return ""
    new, before = (re.search(rf"(?i){re.escape(min(s.chosen))}[a-z]*", t) for s, t in ((a, statement), (b, old)))
    return old[: before.start()] + new[0] + old[before.end() :] if new and before else ""


def _moved(statement: str, old: str) -> str:
    before, new = _DESTINATION.search(old), _DESTINATION.search(statement) or _NEW_PLACE.search(statement)
    if not before or not new or (new.re is _NEW_PLACE and (subject(statement).chosen or subject(statement).numbered)):
        return ""
    return old[: before.end()] + statement[new.end() :].removesuffix(" instead").removesuffix("吧")
