"""Groups a message's clauses into statements and says what each one is."""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import NamedTuple

from ctxmode.language.analysis import Analysis, Part
from ctxmode.language.caching import remembered
from ctxmode.language.classifier import DIRECTIVE, Kind, classify
from ctxmode.language.identifiers import DIGIT_OR_AT
from ctxmode.language.packs import Cues
from ctxmode.language.sentences import masked
from ctxmode.language.sources import BULLET
from ctxmode.language.vocabulary import kinds, stems
from ctxmode.language.words import aligned, plain
from ctxmode.understand.pins import identity, references
from ctxmode.understand.pins.subjects import is_bare

BINDING = (Kind.RULE, Kind.TRAIT, Kind.TASTE, Kind.LIMIT, Kind.FACT, Kind.ONCE)
MARKED = 0.15  # enough for a statement that is worded as a rule
UNSURE = 0.3
LIKELY = 0.5
_SURE = 0.8
_SLIGHT = 0.02
_BINDING_ODDS = itemgetter(*BINDING)
_APART = (Kind.ASK, Kind.GOAL, Kind.SELF, Kind.WITHDRAW, Kind.CORRECT, Kind.DONE)
_OTHERS = (*_APART, Kind.HANDOVER, Kind.OTHER)
_SHORT = 160  # characters; of a longer message, only the sentences with a telling word are classified
_TELLING = DIRECTIVE - {"@if", "@money", "@manner", "@length"} | {"@want", "@change", "@end", "@already", "@use"}
_OBLIGING = frozenset(("@must", "@always", "@ban", "@health", "@most"))
_LONG = 1500  # characters; a longer message is mostly a document
_END = 400
_LEAD = 12  # characters that may stand before "from now on,"
_MOST_CLAUSES = 48
_LONGEST_JOINED = 300  # characters
_CERTAIN = {kind: dict.fromkeys(Kind, 0.0) | {kind: 1.0} for kind in Kind}
_cues = Cues("pins")


class Statement(NamedTuple):
    """Contiguous text, its likeliest kind, and how likely it is to bind later answers."""

    text: str
    kind: Kind
    binding: float
    odds: dict[Kind, float]
    is_laid_down: bool = False  # the user says outright that it is to be kept
    is_skipped: bool = False  # it plainly holds nothing to pin, and was not classified


@remembered(megabytes=2, per_character=30)  # held pins, and openings such as "thanks", come up again and again
def judged(text: str) -> Statement:
    """The text as one statement."""
    odds = classify(text)
    binding = sum(_BINDING_ODDS(odds))
    if binding > _SLIGHT and is_question(text) and not (odds[Kind.RULE] > LIKELY and _cues.POLITE.search(plain(text))):
        binding = 0.0  # a question binds nothing, unless it is a polite way to give a rule
    elif binding > UNSURE and is_bare(text):
        binding = 0.0
    return Statement(text, max(BINDING if binding >= LIKELY else _OTHERS, key=odds.__getitem__), binding, odds)


def is_question(text: str) -> bool:
    """Whether the text ends as a question. One that it only quotes, or sets as a condition, does not count."""
    clauses = Part(masked(text)).clauses
    return bool(clauses) and clauses[-1].asks and not _cues.CONDITION.match(clauses[-1].plain)


def only_asks(text: str) -> bool:
    """Whether the text is a question, and not a polite way to tell the assistant something."""
    return is_question(text) and not _cues.POLITE.search(plain(text))


def statements(message: Analysis, has_persona: bool = False) -> list[Statement]:
    """What the user says in their own voice, in order. What they report or only suppose is left out."""
    found: list[Statement] = []
    room = _MOST_CLAUSES
    sentences = list(_read(message, has_persona))
    terms = _laid_down(sentences, has_persona)
    for sentence in sentences:
        if sentence in terms:
            whole = judged(sentence.text)
            kind = whole.kind if whole.kind in BINDING else Kind.RULE
            found.append(whole._replace(kind=kind, binding=1.0, is_laid_down=True))
        elif kind_of_idle := _idle(sentence, len(message.text) > _SHORT):
            found.append(Statement(sentence.text, kind_of_idle, 0.0, _CERTAIN[kind_of_idle], is_skipped=True))
        elif (room := room - len(sentence.clauses)) < 0:
            break
        elif not _cues.SUPPOSED.search(sentence.plain):
            own = _own_clauses(sentence)
            for new in _group(sentence, own):
                _append(found, new, message.text)
            if len(own) < len(sentence.clauses) and sentence.clauses[len(own)].plain.endswith(":"):
                break
    return found


def _append(found: list[Statement], new: Statement, text: str) -> None:
    """Add a statement, or join it to the last if one needs the other."""
    if found and (joined := _elaborated(text, found[-1], new)):
        found[-1] = found[-1]._replace(text=joined)
    elif found and (joined := _introduced(text, found[-1], new)):
        found[-1] = new._replace(text=joined)
    else:
        found.append(new)


def _read(message: Analysis, has_persona: bool) -> Iterator[Part]:
    """The sentences that are read, without the marks of a list. An aside is a sentence of its own."""
    size = len(message.text)
    for sentence in message.sentences:
        is_inside = sentence.start >= _END and sentence.end <= size - _END
        if size > _LONG and not (_is_personal(sentence, is_inside) or (has_persona and not is_inside)):
            continue
        if sentence.text.startswith("# "):  # a heading, or a comment in code
            continue
        bullet = BULLET.match(sentence.text)
        start = bullet.end() if bullet else 0
        if aside := "," in sentence.text and _cues.ASIDE.search(aligned(sentence.text), start):
            yield Part(sentence.text[start : aside.start()])
            start = aside.end()
        yield Part(sentence.text[start:]) if start else sentence


def _is_personal(sentence: Part, is_inside: bool) -> bool:
    """Whether a sentence of a very long message, which is mostly a document, may be the user's own word."""
    if _cues.STANDING.search(sentence.plain):
        return True
    if stems("pins", "PARTIES").isdisjoint(sentence.terms):
        return not is_inside and bool(references.is_given(sentence.text) or _cues.HABITUAL.match(sentence.plain))
    return not is_inside or "@health" in map(kinds().get, sentence.terms)


def _laid_down(sentences: list[Part], has_persona: bool) -> list[Part]:
    """The sentences that are to be kept whole, whatever the classifier makes of them."""
    procedure = [each for each in sentences if _cues.PROCEDURE.search(each.plain)]
    kept = [each for each in sentences if _assigns(each)] if procedure or has_persona else []
    if kept:
        kept += procedure
    for sentence, following in zip_longest(sentences, sentences[1:]):
        is_noted = _cues.REMEMBER.match(sentence.plain) or (following and _cues.REMEMBER_THAT.match(following.plain))
        if is_noted or _is_announced(sentence):
            kept.append(sentence)
    return [each for each in kept if not only_asks(each.text) and not each.plain.endswith(":")]


def _assigns(sentence: Part) -> bool:
    return bool(_cues.ASSIGNS.search(masked(sentence.plain)) or _cues.CONDITION.match(sentence.plain))


def _is_announced(sentence: Part) -> bool:
    """Whether a sentence opens with the likes of "from now on," and goes on to ask for something."""
    marker = "," in sentence.plain and _cues.STANDING.search(sentence.plain)
    if not marker or marker.start() > _LEAD or not sentence.plain.startswith(",", marker.end()):
        return False
    rest = Part(sentence.text[marker.end() + 1 :].strip())
    return rest.requests or judged(rest.text).binding > UNSURE


def _idle(sentence: Part, is_long: bool) -> Kind | None:
    """The kind of a sentence that plainly holds nothing to pin. Classifying it would take far longer."""
    if is_long and not _is_telling(sentence):
        return Kind.OTHER
    is_plain = _cues.PLAIN_QUESTION.fullmatch(sentence.plain) and not DIGIT_OR_AT.search(sentence.text)
    return Kind.ASK if is_plain else None


def _is_telling(sentence: Part) -> bool:
    """Whether a sentence of a long message may hold anything to pin. Most do not, and this is quick to see."""
    if sentence.identifiers or _cues.OPENS_TELLING.search(sentence.plain):
        return True
    parts = list(map(kinds().get, sentence.terms))
    if _TELLING.isdisjoint(parts):
        return False
    is_about_us = not stems("pins", "PARTIES").isdisjoint(sentence.terms)
    return is_about_us or not _OBLIGING.isdisjoint(parts) or not _cues.NARRATES.match(sentence.plain)


def _own_clauses(sentence: Part) -> list[Part]:
    """The clauses before someone else's words are introduced. "If asked, reply: …" is all one rule."""
    clauses = sentence.clauses
    for at, clause in enumerate(clauses):
        if judged(clause.text).odds[Kind.HANDOVER] > LIKELY:
            is_ruled = at and _cues.CONDITION.match(clauses[0].plain) and judged(clauses[0].text).binding > LIKELY
            if not (is_ruled or _cues.STANDING.search(sentence.plain, 0, clause.end - sentence.start)):
                return clauses[:at]
    return clauses


def _elaborated(text: str, rule: Statement, new: Statement) -> str:
    """The two as one text, if the second only explains the first."""
    explains = rule.kind in BINDING and new.kind not in _APART and _cues.FOLLOW_UP.match(plain(new.text))
    return _joined(text, rule, new) if explains else ""


def _introduced(text: str, remark: Statement, rule: Statement) -> str:
    """The two as one text, if the second is a rule that points back at the first."""
    return _joined(text, remark, rule) if rule.binding > MARKED and _cues.LEANS_BACK.search(plain(rule.text)) else ""


def _joined(text: str, first: Statement, second: Statement) -> str:
    if len(first.text) + len(second.text) >= _LONGEST_JOINED:
        return ""
    return next((both for gap in ("", " ") if (both := first.text + gap + second.text) in text), "")


def _together(sentence: Part, clauses: list[Part]) -> Statement:
    return judged(sentence.text[clauses[0].start - sentence.start : clauses[-1].end - sentence.start])


def _group(sentence: Part, clauses: list[Part]) -> Iterator[Statement]:
    """Questions, goals and the like stand alone; the clauses between them are read together."""
    each = [judged(clause.text) for clause in clauses]
    is_conditional = bool(clauses and _cues.CONDITION.match(clauses[0].plain))
    if len(each) < 2 or (all(one.odds[Kind.OTHER] + one.odds[Kind.ASK] > 0.9 for one in each) and not is_conditional):
        yield from each
        return
    whole = _together(sentence, clauses)
    is_one_act = whole.kind in (Kind.WITHDRAW, Kind.CORRECT) and not any(one.binding > _SURE for one in each)
    instructs = each[-1].odds[Kind.ASK] < 0.95 or (whole.odds[Kind.RULE] > _SURE and not is_question(each[-1].text))
    if is_one_act or (whole.kind in BINDING and is_conditional and instructs):
        yield whole
        return
    bar = 0.9 if whole.kind in BINDING else LIKELY
    for alone, members in groupby(clauses, lambda clause: _stands_alone(clause, bar)):
        run = list(members)
        if alone or len(run) == 1:
            yield from (judged(clause.text) for clause in run)
        else:
            yield _weighed(_together(sentence, run), [judged(clause.text) for clause in run])


def _stands_alone(clause: Part, bar: float) -> bool:
    if identity.is_given(clause.text) or references.is_given(clause.text):
        return True
    said = judged(clause.text)
    return said.kind in _APART and (is_question(clause.text) or 1 - said.binding - said.odds[Kind.OTHER] > bar)


def _weighed(together: Statement, clauses: list[Statement]) -> Statement:
    """Several clauses as one statement, which binds neither much more nor much less than the best of them."""
    best = max(clauses, key=lambda clause: clause.binding)
    if best.binding < LIKELY <= together.binding < _SURE:
        return together._replace(kind=Kind.OTHER, binding=best.binding)
    is_diluted = together.binding < best.binding > _SURE and (together.binding > 0.2 or best.binding > 0.95)
    if is_diluted and together.binding < _SURE:
        return best._replace(text=together.text, binding=max(LIKELY, (best.binding + together.binding) / 2))
    return together
