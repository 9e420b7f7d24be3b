"""From one message to the pins that it makes and ends."""

import re
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

from ctxmode.text.words import terms
from ctxmode.understand.entities import Entities
from ctxmode.understand.pins import details
from ctxmode.understand.pins.records import GOAL, Found, Held, Reading
from ctxmode.understand.pins.segments import is_long, sentences, tidy
from ctxmode.understand.pins.statements import BINDING, LIKELY, Statement, judge, statements
from ctxmode.understand.pins.subjects import corrected, overlap, overrides, subject

_MOST_PINS = 16  # from one message
_COMPARED = 64  # the newest held pins
_UNSURE = 0.3
_SURE = 0.7
_STRENGTHS = {"trait": 1.0, "rule": 0.95, "taste": 0.85, "limit": 0.85, "fact": 0.65}
_GOAL_STRENGTH = 0.6
_ACKNOWLEDGEMENT = 6  # a reply of up to this many words opens no new subject
_POINTS_BACK = re.compile(r"(?i)scratch|rule|said|instruction|restriction|那条|上一条|刚才|要求|规则|限制")


def read(text: str, held: Sequence[Held], asked: str, entities: Entities) -> Reading:
    """The pins that a user message makes, replaces and withdraws.

    `held` are the user's pins that apply, oldest first, and `asked` is the assistant's previous message.
    """
    reader = _Reader(held[-_COMPARED:], asked, entities, _SURE if is_long(text) else LIKELY)
    for statement in statements(text):
        reader.take(statement)
    found = tuple(reader.found.values())[:_MOST_PINS]
    return Reading(found, tuple(reader.withdrawn), tuple(reader.unsure[:_MOST_PINS]))


class _Reader:
    """Applies one message's statements in order, so that a later one can override an earlier one."""

    def __init__(self, held: Sequence[Held], asked: str, entities: Entities, bar: float) -> None:
        self._pins: dict[str, Held] = {pin.key: pin for pin in held}
        self._earlier = set(self._pins)
        self._asked, self._entities, self._bar = asked, entities, bar
        self._has_goal = False
        self._before = ""
        self.found: dict[str, Found] = {}
        self.withdrawn: list[str] = []
        self.unsure: list[str] = []

    def take(self, statement: Statement) -> None:
        label, odds = statement.label, statement.odds
        text = tidy(statement.text)
        found = [*details.references(text, self._before, self._asked, [*self._pins.values()])]
        self._before = text if len(text) < 20 else ""
        if name := details.name(statement.text):
            only_name = label == "rule" and not _says_more(text, [name])  # "from now on call me Jo"
            found.append(name._replace(text=text) if only_name else name)
        if label == "withdraw" and odds["withdraw"] + odds["done"] > LIKELY:
            self._withdraw(self._canonical(text))
            return
        for pin in found:
            self._put(pin)
        if found and label != "goal" and not (statement.binding >= self._bar and _says_more(text, found)):
            return
        if odds["correct"] > _UNSURE and self._correct(text):
            return
        if statement.binding >= self._bar:
            self._constrain(statement, self._canonical(text))
        elif statement.binding > _UNSURE:
            self.unsure.append(text)
        elif odds[label] <= self._bar:
            return
        elif label == "goal" and not self._has_goal:
            self._has_goal = True
            self._put(Found("goal", GOAL, self._canonical(text), False, _GOAL_STRENGTH))
        elif label == "self" and odds[label] > _SURE:
            self._put(Found("identity", _key("self", text), text, True, _GOAL_STRENGTH))
        elif label == "done" and not self._has_goal:
            self._drop(GOAL)

    def _canonical(self, text: str) -> str:
        return self._entities.canonical(text, [pin.text for pin in self._pins.values()])

    def _rules(self) -> list[Held]:
        return [pin for pin in self._pins.values() if pin.slot == "constraints" and not details.is_reference(pin)]

    def _put(self, pin: Found) -> None:
        self._pins.pop(pin.key, None)
        self._pins[pin.key] = self.found[pin.key] = pin
        if pin.key in self.withdrawn:
            self.withdrawn.remove(pin.key)

    def _drop(self, key: str) -> None:
        self.found.pop(key, None)
        if self._pins.pop(key, None) and key in self._earlier:
            self.withdrawn.append(key)

    def _reword(self, pin: Held, text: str) -> None:
        wide = pin.session_wide if isinstance(pin, Found) else _is_session_wide(judge(text))
        self._put(Found("constraints", pin.key, text, wide, pin.strength))

    def _constrain(self, statement: Statement, text: str) -> None:
        key = _key("rule", text)
        while (
            key in self._pins
            and terms(self._pins[key].text) != terms(text)
            and not overrides(text, self._pins[key].text)
        ):
            key += "+"  # that pin has since been reworded
        for pin in self._rules():
            parts = _parts(pin.text)
            kept = [part for part in parts if not any(overrides(new, part) for new in _parts(text))]
            if not kept or overrides(text, pin.text):
                if key != pin.key:
                    self._drop(key)
                key = pin.key
            elif kept != parts:
                self._reword(pin, tidy("".join(kept)))
        weight = sum(_STRENGTHS[label] * statement.odds[label] for label in BINDING)
        self._put(Found("constraints", key, text, _is_session_wide(statement), round(0.4 + 0.6 * weight, 2)))

    def _correct(self, text: str) -> bool:
        if change := corrected(text, self._rules(), self._asked):
            self._reword(*change)
        return bool(change)

    def _withdraw(self, text: str) -> None:
        if not subject(text).about:  # "scratch that" means the rule just made, if the talk has not moved on
            newest, reply = self._rules()[-1:] if _POINTS_BACK.search(text) else [], self._asked[:400]
            if newest and (len(terms(reply)) <= _ACKNOWLEDGEMENT or overlap(newest[0].text, reply) >= 0.5):
                self._drop(newest[0].key)
            return
        fits = [(overlap(text, pin.text), pin.key != GOAL, i, pin) for i, pin in enumerate(self._pins.values())]
        fit, _, _, pin = max(fits, default=(0.0, False, 0, None))
        if pin is None or fit <= (0.5 if pin.key != GOAL and subject(pin.text).about - subject(text).about else 0.3):
            return
        kept = [part for part in _parts(pin.text) if not overlap(text, part)]
        if kept and pin.slot == "constraints":
            self._reword(pin, tidy("".join(kept)))
        else:
            self._drop(pin.key)


def _key(prefix: str, text: str) -> str:
    return f"{prefix}-{crc32(' '.join(terms(text)).encode()):08x}"


def _is_session_wide(statement: Statement) -> bool:
    return statement.odds["rule"] + statement.odds["trait"] > max(statement.binding / 2, 0.4)


def _says_more(text: str, found: Sequence[Found]) -> bool:
    """Whether a statement holds a rule besides these details."""
    for pin in found:
        text = text.replace(pin.text, "")
    return bool(subject(text).about) and judge(text).binding >= LIKELY


@lru_cache(maxsize=1024)
def _parts(text: str) -> list[str]:
    """The rules in a pin that could each stand alone, or else the whole pin."""
    clauses = [clause for sentence in sentences(text) for clause in sentence]
    return clauses if len(clauses) > 1 and all(judge(clause).binding > _SURE for clause in clauses) else [text]
