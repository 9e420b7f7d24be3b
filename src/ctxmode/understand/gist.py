"""What is worth keeping of one folded message, as whole sentences of its speaker's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxmode.language.analysis import Part, Source, analyse
from ctxmode.language.identifiers import DIGITS_OR_ADDRESS
from ctxmode.language.layout import (
    GESTURE,
    LITERAL,
    NUMBERING,
    Shape,
    blocks,
    chosen_number,
    defined_names,
    has_shape,
    item_in,
)
from ctxmode.language.packs import Cues
from ctxmode.language.sentences import is_ended
from ctxmode.language.words import DIGIT_OR_AT, has_han, plain

# The sections of a summary. They are stored.
SAID = "facts"
DECIDED = "choices"
MADE = "made"

# The standing of a remark, by its kind.
REFERENCE = 1000.0
RULE = 6.0
WORK = 3.0
LASTING = 2.0
STATED = 1.0
OFFERED = 0.5
ASIDE = 0.2

ALWAYS_WORK = (Shape.CODE, Shape.TABLE, Shape.LETTER)  # even where nobody asked for it

_READ = 3_000  # characters of a message; in the rest only sentences with a reference count
_BRIEF = 1_200  # characters; a longer answer is an explanation, which is left to recall
_TOLD = 10  # sentences of a reply that nobody asked for
_MANY = 12  # sentences
_MOST_REFERENCES = 20
_ANSWER = 100  # bytes; a message up to this long may be a plain answer
_QUOTED = 320  # bytes of what a remark answers
_cues = Cues("summary")


class Remark(NamedTuple):
    """A candidate for the summary. `after` is what the other side had said, where it cannot be read without that."""

    text: str
    weight: float
    section: str = SAID
    after: str = ""
    made: Shape | None = None  # for a piece of work, whose `text` is the names that it defines


def from_user(text: str, offer: str) -> Iterator[Remark]:
    """The remarks in a user's message. `offer` is the reply before it."""
    said = [each for each in analyse(text[:_READ]).sentences if each.source is Source.OWN]
    said = said[:-1] if len(text) > _READ else said
    if len(said) > _MANY:  # probably a document; what is to be done with it stands at its ends
        said = [*said[:2], *filter(_binds, said[2:-2]), *said[-2:]]
    if answer := _answer(said, offer):
        yield answer
        said = [each for each in said if one_line(each.text) not in answer.text]
    for sentence in (each for each in said if not NUMBERING.fullmatch(each.text)):
        for statement in _statements(sentence):
            yield Remark(one_line(statement.text), _standing(statement, sentence))
    yield from _handed_references(text)


def from_assistant(text: str, requests: Sequence[str]) -> Iterator[Remark]:
    """What a reply made, did, promised or told unasked. `requests` are the user's last messages."""
    request = requests[-1] if requests else ""
    if work := _work(text, request):
        yield work
    tells = _is_unasked(text, request)
    if work or len(text) > (_READ if tells else _BRIEF):
        return
    told = 0
    for sentence in analyse(text).sentences:
        if sentence.source is not Source.OWN or sentence.text.endswith(("?", "？", ":", "：")):
            continue
        if has_reference(sentence):
            yield Remark(one_line(sentence.text), REFERENCE / 2 if _cues.REFERENCE.search(sentence.plain) else ASIDE)
        elif commits(sentence) and not _cues.CLOSING.search(sentence.plain):
            case = _case(requests)
            requests = ()
            yield Remark(one_line(sentence.text), REFERENCE if has_reference(Part(case)) else STATED, SAID, case)
        elif (tells or _is_figure(sentence, text)) and told < _TOLD and len(sentence.news) > 2:
            told += 1
            yield Remark(one_line(sentence.text), ASIDE)


def _is_unasked(reply: str, request: str) -> bool:
    """Whether the reply tells something of its own, as a narrator or a companion does, and solves no problem."""
    if len(request) > _BRIEF or "`" in reply:
        return False
    said = analyse(request)
    return not (said.own is not said or said.asks or said.requests or has_shape(reply, Shape.LIST))


def _is_figure(sentence: Part, reply: str) -> bool:
    return len(reply) <= _QUOTED and bool(DIGIT_OR_AT.search(sentence.text))


def _case(requests: Sequence[str]) -> str:
    """The user's last statement with a number. Without its outcome, a model might act on it again."""
    said = (each for text in reversed(requests) if len(text) <= _QUOTED for each in from_user(text, ""))
    return next((each.text for each in said if DIGIT_OR_AT.search(each.text)), "")


def may_last(message: Part) -> bool:
    """Whether a user's message is worded as a rule, correction, choice or fact about them, or has an exact string."""
    cued = _cues.TAKES.search(message.plain) or _cues.ABOUT_SELF.search(message.plain)
    return bool(cued or LITERAL.search(message.text)) or message.corrects or message.states_rule


def commits(reply: Part) -> bool:
    """Whether it says that something has been done, or will be."""
    return bool(_cues.COMMITS.search(reply.plain))


def one_line(text: str) -> str:
    return " ".join(text.split())


def has_reference(part: Part) -> bool:
    """Whether it gives an order number, a phone number or the like."""
    if not DIGIT_OR_AT.search(part.text):
        return False
    return any(map(DIGITS_OR_ADDRESS.search, part.references)) or bool(_cues.NUMBERED.search(part.plain))


def _binds(sentence: Part) -> bool:
    """Whether it has a reference, or is a rule in a whole sentence."""
    return has_reference(sentence) or (is_ended(sentence.text) and _standing(sentence, sentence) == RULE)


def _standing(statement: Part, sentence: Part) -> float:
    if has_reference(statement):
        return REFERENCE
    exact = LITERAL.search(statement.text)
    if (statement.states_rule or (exact and _cues.INSTRUCTS.search(statement.plain))) and not statement.asks:
        return RULE
    if exact or _cues.ABOUT_SELF.search(statement.plain):
        return LASTING
    return STATED if sentence.requests or sentence.corrects or DIGIT_OR_AT.search(statement.text) else ASIDE


def _statements(sentence: Part) -> Iterator[Part]:
    """The sentence without the courtesies at its ends, and in several pieces where its clauses stand alone."""
    if gesture := GESTURE.match(sentence.text):
        sentence = Part(sentence.text[gesture.end() :])
    groups: list[list[Part]] = []
    for clause in sentence.clauses:
        if not groups or (_stands_alone(clause) and not _cues.LEADS_ON.search(groups[-1][-1].plain)):
            groups.append([])
        groups[-1].append(clause)
    for group in groups:
        telling = [each for each in group if each.news or each.corrects or _cues.QUALIFIES.search(each.plain)]
        if any(each.news for each in telling) or (telling and sentence.corrects):
            last = group[-1] if group[-1].asks else telling[-1]
            text = sentence.text[telling[0].start - sentence.start : last.end - sentence.start]
            yield sentence if text == sentence.text else Part(text)


def _stands_alone(clause: Part) -> bool:
    return has_han(clause.text) and bool(_cues.STANDS_ALONE.search(clause.plain))


def _answer(said: list[Part], offer: str) -> Remark | None:
    """A choice, a yes or no, or a bare value, with the option or the question that it answers."""
    if not said or not offer:
        return None
    for sentence in said[:3]:
        number = chosen_number(sentence.plain)
        if number is not None and (option := item_in(offer[: 4 * _READ], number)):
            return Remark(one_line(sentence.text), RULE, DECIDED, _opening(offer[slice(*option)]))
    first = said[0]
    if sum(len(each.text.encode(errors="replace")) for each in said) > _ANSWER:
        return None
    takes = bool(_cues.TAKES.search(first.plain))
    if not (takes or _cues.VALUE.search(first.plain) or (_cues.AGREES.search(first.plain) and len(first.news) < 2)):
        return None
    asked = [each for each in analyse(offer[-_QUOTED:]).sentences if not _cues.CLOSING.search(each.plain)]
    asked = asked[1:] if len(offer) > _QUOTED else asked
    if not asked or not (takes or asked[-1].asks):
        return None
    for start in reversed(range(len(asked))):
        if len({word for each in asked[start:] for word in each.news}) > 3 * takes:
            question = one_line(" ".join(each.text for each in asked[start:]))
            return Remark(one_line(first.text), REFERENCE if has_reference(first) else OFFERED, SAID, question)
    return None


def _handed_references(text: str) -> Iterator[Remark]:
    """The sentences with a reference that come after the part of a long message that is read."""
    done = _READ
    for _ in range(_MOST_REFERENCES):
        code = DIGITS_OR_ADDRESS.search(text, done)
        if not code:
            return
        done = code.end() + _QUOTED
        for sentence in analyse(text[code.start() - _QUOTED : done]).sentences[1:]:
            if code[0] in sentence.text and sentence.source is Source.OWN and has_reference(sentence):
                yield Remark(one_line(sentence.text), REFERENCE)


def _work(text: str, request: str) -> Remark | None:
    """A mark for code or a table, or for a list or a text that was asked for, with the request."""
    if len(text) < _ANSWER and not blocks(text):
        return None
    ordered = bool(_cues.MAKES.search(plain(request[:_QUOTED])))
    shape = next((each for each in (Shape if ordered else ALWAYS_WORK) if has_shape(text, each)), None)
    if shape is None or not request:
        return None
    if names := defined_names(text):
        return Remark(", ".join(names[:6]), WORK, MADE, made=shape)
    asked = [each for each in analyse(request[:_READ]).own.sentences if each.news]
    wish = next((each for each in asked if _cues.MAKES.search(each.plain)), asked[0] if asked else None)
    return Remark("", WORK, MADE, _opening(wish.text), shape) if wish else None


def _opening(text: str) -> str:
    """As many whole sentences from its start as can be quoted."""
    said = analyse(text[: 2 * _QUOTED].split("\n\n\n")[0]).sentences
    ends = [each.end for each in said if len(text[: each.end].encode(errors="replace")) <= _QUOTED]
    return one_line(text[: ends[-1]]) if ends else one_line(text[: _QUOTED // 2]) + "…"
