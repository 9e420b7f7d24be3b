"""Groups a message's clauses into statements and says what each one is."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ctxmode.lazy import regex
from ctxmode.understand.pins.details import is_detail
from ctxmode.understand.pins.model import classify
from ctxmode.understand.pins.segments import sentences
from ctxmode.understand.pins.subjects import is_bare

BINDING = ("rule", "trait", "taste", "limit", "fact")
_SLIGHT = 0.02
UNSURE = 0.3
LIKELY = 0.5
_SURE = 0.8
_BINDING_ODDS = itemgetter(*BINDING)
_APART = ("ask", "goal", "self", "withdraw", "correct", "done")
_OTHERS = (*_APART, "frame", "other")
_CONDITION = regex(r"(?i)(?:if|when|whenever|unless|before|after|(?:every|each|any) time)\b|如果|若|当|除非|.*时[，,]")
_FOLLOW_UP = regex(
    r"(?i)(?:it|they|because|otherwise|especially|for example|e\.g|instead|except)\b"
    r"|否则|不然|因为|例如|比如|尤其|除非|包括"
)
_POLITE = regex(r"(?i)\b(?:can|could|would|will) (?:you|u|we)\b|\b(?:ok|okay|please)\W*$|能|可以|好吗|行吗|好不好")
_ASKS = regex(
    r"(?i)(?:what|how|why|where|who|which)\b(?! (?:I|you|we|possible|relevant)\b)"
    r"|(?:is|are|am|does|did|will|would|can|could|should|may|do|have) (?:I|you|u|we|it|there)\b"
)
_ABOVE = regex(r"(?i)\babove\b|以上|上面|上述")


class Statement(NamedTuple):
    """Contiguous text, its likeliest label, and how likely it is to bind later answers."""

    text: str
    label: str
    binding: float
    odds: dict[str, float]


@lru_cache(maxsize=1024)  # held pins, and openings such as "thanks", come up again and again
def judge(text: str) -> Statement:
    """The text as one statement."""
    odds = classify(text.strip())
    binding = sum(_BINDING_ODDS(odds))
    if binding > _SLIGHT and _is_question(text) and not (odds["rule"] > LIKELY and _POLITE.search(text)):
        binding = 0.0  # a question binds nothing, unless it is a polite way to give a rule
    elif binding > UNSURE and is_bare(text):
        binding = 0.0
    return Statement(text, max(BINDING if binding >= LIKELY else _OTHERS, key=odds.__getitem__), binding, odds)


def _is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "吗")) or bool(_ASKS.match(text))


def only_asks(text: str) -> bool:
    """Whether the text is a question, and not a polite way to tell the assistant something."""
    return _is_question(text) and not _POLITE.search(text)


def statements(text: str) -> list[Statement]:
    """What the user says in their own voice, in order. What they quote or hand over to be worked on is left out."""
    found: list[Statement] = []
    for sentence in sentences(text):
        clauses = [*map(judge, sentence)]
        frame = _frame(clauses)
        for new in _group(clauses[:frame]):
            if found and _elaborates(found[-1], new) and (joined := _joined(text, found[-1], new)):
                found[-1] = found[-1]._replace(text=joined)
            else:
                found.append(new)
        if frame < len(clauses):
            if _ABOVE.search(sentence[frame]):
                found.clear()
            elif sentence[frame].rstrip(" ").endswith((":", "：", "\n")):
                break
    return found


def _frame(clauses: list[Statement]) -> int:
    """Where someone else's words are introduced, or the end. "If asked, reply: …" is part of a rule instead."""
    for i, clause in enumerate(clauses):
        if clause.odds["frame"] > LIKELY and not (
            i and _CONDITION.match(clauses[0].text) and clauses[0].binding > LIKELY
        ):
            return i
    return len(clauses)


def _joined(text: str, first: Statement, second: Statement) -> str:
    return next((both for gap in ("", " ") if (both := first.text + gap + second.text) in text), "")


def _elaborates(rule: Statement, new: Statement) -> bool:
    follows = rule.label in BINDING and new.label not in _APART and len(rule.text) + len(new.text) < 300
    return follows and bool(_FOLLOW_UP.match(new.text))


def _is_idle(clause: Statement) -> bool:
    return clause.odds["other"] + clause.odds["ask"] > 0.9


def _group(clauses: list[Statement]) -> Iterator[Statement]:
    """Questions, goals and the like stand alone; the clauses between them are read together."""
    if len(clauses) < 2 or (all(map(_is_idle, clauses)) and not _CONDITION.match(clauses[0].text)):
        yield from clauses
        return
    whole = judge("".join(clause.text for clause in clauses))
    one_act = whole.label in ("withdraw", "correct") and not any(clause.binding > _SURE for clause in clauses)
    instructs = clauses[-1].odds["ask"] < 0.95 or (whole.odds["rule"] > _SURE and not _is_question(clauses[-1].text))
    if one_act or (whole.label in BINDING and _CONDITION.match(whole.text) and instructs):
        yield whole
        return
    bar = 0.9 if whole.label in BINDING else LIKELY

    def stands_alone(clause: Statement) -> bool:
        if is_detail(clause.text):
            return True
        asks = _is_question(clause.text)
        return clause.label in _APART and (asks or 1 - clause.binding - clause.odds["other"] > bar)

    for alone, members in groupby(clauses, stands_alone):
        run = list(members)
        if alone or len(run) == 1:
            yield from run
            continue
        together = whole if len(run) == len(clauses) else judge("".join(clause.text for clause in run))
        best = max(run, key=lambda clause: clause.binding)
        if best.binding < LIKELY <= together.binding < _SURE:  # no clause is a rule, and the sum is a weak one
            yield together._replace(label="other", binding=best.binding)
            continue
        rescued = together.binding < LIKELY and best.binding > _SURE and (together.binding > 0.2 or best.binding > 0.95)
        yield best._replace(text=together.text, binding=LIKELY) if rescued else together
