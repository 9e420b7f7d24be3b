"""What a fold writes in place of the messages that it takes out."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ctxmode.engine.brief import Brief, Occasion
from ctxmode.engine.fold.triggers import tells_forgotten
from ctxmode.engine.fold.trim import Trim
from ctxmode.engine.log.archive import passage
from ctxmode.engine.log.events import Said
from ctxmode.engine.log.kinds import Kind
from ctxmode.engine.log.values import Block
from ctxmode.engine.render import blocks
from ctxmode.engine.render.quotes import summary_rows
from ctxmode.fitting import first_within
from ctxmode.understand.passage import Passage
from ctxmode.understand.summary import DEMOTED, Line, Writer, read_ahead, summarize, summary_limit

_AHEAD = 12  # exchanges


def kept_pins(brief: Brief) -> tuple[Line, ...]:
    """All that a whole history cannot stand in for: the pins that moved to the summary."""
    return tuple(line for line in brief.topic.summary if line.weight >= DEMOTED and not tells_forgotten(brief, line))


def summarized(brief: Brief, trim: Trim, room: int, record: int) -> tuple[Line, ...]:
    """The summary, beside a record of calls of that many tokens. It keeps its full size while less can be shown."""
    count = brief.setup.count
    previous = [line for line in brief.topic.summary if line.seq not in trim.kept or line.weight >= DEMOTED]
    previous = [line if line.tokens else replace(line, tokens=count(line.text)) for line in previous]
    evicted = sorted(_spoken(trim.evicted))
    if brief.tx.state.forgotten:
        previous = [line for line in previous if not tells_forgotten(brief, line)]
        evicted = [each for each in evicted if not brief.tx.state.hides(each.role, each.text, each.seq)]
    limit = max(summary_limit(room) - record, summary_limit(room) // 3)
    pinned = [pin.text for pin in brief.pins if not pin.is_passing]
    return summarize(previous, evicted, limit, _writer(brief), pinned, room)


def look_ahead(brief: Brief) -> None:
    """Once a fold is in sight, read every few exchanges for it, so that no turn has to read them all."""
    topic = brief.topic
    if brief.occasion is not Occasion.QUESTION or len(topic.exchanges) % _AHEAD or 2 * topic.whole < brief.budget.limit:
        return
    *past, _ = topic.exchanges[-_AHEAD - 3 :]
    before = _spoken(said for each in past[:-_AHEAD] for said in each.messages)
    latest = _spoken(said for each in past[-_AHEAD:] for said in each.messages)
    read_ahead(before + latest, len(before), _writer(brief))


def _spoken(messages: Iterable[Said]) -> list[Passage]:
    found = (passage(said) for said in messages if said.role in ("user", "assistant") and not said.calls)
    return [each for each in found if each.text]


def _writer(brief: Brief) -> Writer:
    return Writer(brief.setup.count_often, brief.labels, brief.tx.log.skimmers[brief.name])


def history_sections(brief: Brief, summary: Sequence[Line], room: int) -> list[Block]:
    """As much of a model's draft and of the summary as there is room for."""
    sections = []
    if brief.mode.history == "last_turns":
        return []
    if brief.topic.drafts and not brief.tx.state.hides("", brief.topic.drafts[-1].text, 0):
        draft = brief.topic.drafts[-1]
        section = blocks.section(Kind.DRAFT, [brief.labels["draft"], blocks.bullet(draft.text)], brief.setup.count)
        if section.tokens <= room:
            sections.append(section)
            summary = sorted(summary, key=lambda line: line.seq <= draft.upto and line.weight < DEMOTED)
            spare = summary_limit(brief.budget.room) - section.tokens
            summary = _first(summary, max(spare, sum(line.tokens for line in summary if line.seq > draft.upto)))
    return [*sections, *_fitted(brief, summary, room - blocks.total(sections))]


def _first(lines: Sequence[Line], room: int) -> list[Line]:
    return first_within(lines, room, lambda line: line.tokens)


def _fitted(brief: Brief, lines: Sequence[Line], room: int) -> list[Block]:
    """A section with as much of ``lines`` as fits."""
    allowed = room
    while lines := _first(lines, allowed):
        section = blocks.section(Kind.SUMMARY, summary_rows(lines, brief.labels), brief.setup.count_often)
        if section.tokens <= room:
            return [section]
        allowed = sum(line.tokens for line in lines) - (section.tokens - room)
    return []
