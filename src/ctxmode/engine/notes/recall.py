"""The note that brings back what the request no longer holds."""

from collections.abc import Iterator

from ctxmode.engine.brief import Brief
from ctxmode.engine.fold.triggers import fold_cause
from ctxmode.engine.log.archive import passage
from ctxmode.engine.log.events import Rebuilt
from ctxmode.engine.log.kinds import Cause, Kind
from ctxmode.engine.log.state import Topic
from ctxmode.engine.log.values import Block
from ctxmode.engine.render import blocks
from ctxmode.engine.render.quotes import quotes, today_row
from ctxmode.language.dates import DAY
from ctxmode.lazy import lazy
from ctxmode.messages import text_of
from ctxmode.understand.excerpts import View
from ctxmode.understand.passage import Passage
from ctxmode.understand.question import Question
from ctxmode.understand.recall import Recall

_RECALLED = 0.8  # of the budget
_WORTHWHILE = 0.15  # of the room: the least that is let go of
_HEADING = 40  # tokens
_KNOWN = 4  # user messages in which "that one" looks for its name
_KNOWN_PINS = 28


class Recalled:
    """One turn's search, as an offer of a note. Nothing is read until a topic lacks some of its history."""

    def __init__(self, brief: Brief) -> None:
        self._brief = brief

    def __call__(self, topic: Topic, room: int) -> Iterator[Block]:
        brief = self._brief
        room = min(room, int(_RECALLED * brief.budget.limit))
        if topic.complete or not brief.mode.recall or room <= _HEADING:
            return
        found = self._search.choose(brief.budget.limit, room - _HEADING, _view(topic), _line_tokens(topic))
        yield from blocks.note_within(room, found, self._note)

    @lazy
    def _search(self) -> Recall:
        brief = self._brief
        topic = brief.before
        current = topic.exchanges[-1]
        asked = passage(current.messages[0])
        text = asked.text
        if brief.setup.settings.entities:
            earlier = [pin.text for pin in brief.pins[-_KNOWN_PINS:]]
            earlier += [text_of(each.messages[0].body) for each in topic.exchanges[-_KNOWN:]]
            text = brief.setup.entities.canonical(text, earlier)
        return Recall(Question(text, asked.at), brief.tx.corpus(brief.name, current.seq))

    def _note(self, found: list[Passage]) -> Block:
        labels = self._brief.labels
        question = self._search.question
        today = int(question.now // DAY)
        dated = question.speaks_of_time or any(each.at // DAY != today for each in found)
        rows = [labels["recall"], *quotes(found, labels, dated=dated)]
        if dated and today:
            rows.append(today_row(self._brief.before.exchanges[-1].messages[0].body, question.now, labels))
        return blocks.note(Kind.RECALL, rows, self._brief.setup.count_often, (each.seq for each in found))


def let_go(brief: Brief, notes: int) -> bool:
    """Where room is short, drop earlier turns' recall if that spares a fold. Say whether any went.

    What follows a dropped note is no longer cached, so the notes must outweigh it. A fold would cost the whole cache.
    """
    topic = brief.topic
    if topic.complete or brief.placement.continues or fold_cause(brief, notes) not in (Cause.BUDGET, Cause.THRESHOLD):
        return False
    summary = blocks.total(block for block in topic.memory if block.kind in (Kind.SUMMARY, Kind.DRAFT))
    if summary < sum(_line_tokens(topic)):
        return False  # it gave way to a note, and only a fold brings it back
    since = 0
    freed = 0
    following = 0
    for each in reversed(topic.exchanges[:-1]):
        recalled = blocks.total(note for note in each.notes if note.kind == Kind.RECALL)
        freed += recalled
        following += each.tokens - recalled
        if recalled and freed >= max(following, _WORTHWHILE * brief.budget.room):
            since = each.seq
    if since:
        brief.tx.emit(Rebuilt(brief.name, Cause.RECALL, topic.memory, (Kind.RECALL,), since))
    return bool(since)


def _line_tokens(topic: Topic) -> Iterator[int]:
    return (line.tokens for line in topic.summary)


def _view(topic: Topic) -> View:
    notes = [note for each in topic.exchanges for note in each.notes if note.kind == Kind.RECALL]
    return View(
        whole={said.seq for each in topic.exchanges for said in each.messages if not said.cut},
        quoted={seq for note in notes for seq in note.sources},
        notes="".join(note.text for note in notes),
        summary="".join(block.text for block in topic.memory if block.kind == Kind.SUMMARY),
    )
