"""What is attached to the newest user message: changed pins, a mode notice, loans, knowledge and recalled turns."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ctxmode.core import blocks, knowledge, slots
from ctxmode.core.archive import passage
from ctxmode.core.assembly import Assembly
from ctxmode.core.events import Block
from ctxmode.core.messages import text_of
from ctxmode.core.state import Thread, joined, split
from ctxmode.text.words import identifiers
from ctxmode.understand.passage import Passage
from ctxmode.understand.question import LIKELY, need

_BORROWED = 0.25  # of the room, for all that other scenes lend
_RECALLED = 0.8  # of the budget
_QUOTED_CHARACTERS = 2000
_QUICKLY_READ = 2000  # records
_KNOWN = 4  # user messages in which "that one" looks for its name


def changed_pins(request: Assembly) -> list[Block]:
    """The pins that the request lacks. This note is never left out: if it does not fit, a fold makes room."""
    pins = slots.unseen(request.pins, request.name, request.thread)
    if not pins:
        return []
    lines = [request.labels["pins"], *slots.lines(pins, request.mode)]
    return [blocks.note("pins", lines, request.setup.count, sorted(slots.sources(pins)))]


def gather(request: Assembly, thread: Thread, room: int) -> list[Block]:
    """The notes that ``thread`` lacks, the most needed first, within ``room`` tokens."""
    notes: list[Block] = []
    for source in (
        (_notice, _carried) if request.filing.continues else (_notice, _again, _borrowed, _knowledge, _recalled)
    ):
        for note in source(request, thread, room):
            if note.tokens <= room:
                notes.append(note)
                room, thread = room - note.tokens, replace(thread, shown=thread.shown.union(note.sources))
    return notes


def _notice(request: Assembly, thread: Thread, room: int) -> Iterator[Block]:
    if thread.turn is None or thread.turn.mode == request.mode_name:
        return
    lines, count = [request.labels["notice"].format(mode=request.mode_name)], request.setup.count
    if pins := [pin for pin in request.pins if pin.slot == "constraints"]:
        restated = [*lines, request.labels["notice.constraints"], *slots.lines(pins, request.mode)]
        if (note := blocks.note("notice", restated, count, sorted(slots.sources(pins)))).tokens <= room:
            yield note
            return
    yield blocks.note("notice", lines, count)


def _carried(request: Assembly, thread: Thread, room: int) -> Iterator[Block]:
    """A fold inside a tool loop keeps what the question came with."""
    for note in request.thread.exchanges[-1].notes:
        if note.kind in ("loan", "knowledge", "recall") and note.tokens <= room // 2:
            yield note


def _again(request: Assembly, thread: Thread, room: int) -> Iterator[Block]:
    """A question that is asked again gets what it was given the first time."""
    return (
        note for note in request.again if note.kind in ("loan", "knowledge") and not thread.shown >= {*note.sources}
    )


def _borrowed(request: Assembly, thread: Thread, room: int) -> Iterator[Block]:
    inherited = [name for name in thread.frame.inherits if split(name)[0] not in request.setup.scenes]
    wanted = (*request.scene.include, *request.ask.include, *inherited)
    if not wanted and not request.filing.loans:
        return
    room = min(room, int(_BORROWED * (request.limit - request.fixed)))
    threads = request.step.state.threads
    included = [name for name in threads if name != request.name and (name in wanted or split(name)[0] in wanted)]
    for name in reversed(included):
        yield from _loan(request, name, _offered(request, name, room // len(included)), thread)
    for recent in reversed(request.filing.loans):
        name = joined(recent.scene, recent.instance)
        said = [Passage(recent.seq, "user", recent.question, 0), Passage(recent.seq + 1, "assistant", recent.reply, 0)]
        quote = "\n".join(blocks.quotes((each for each in said if each.text), request.labels))
        for note in () if name in included else _loan(request, name, [(recent.seq, (recent.seq,), quote)], thread):
            if (room := room - note.tokens) >= 0:
                yield note


Offer = tuple[int, tuple[int, ...], str]
"""A line that a thread can lend: the seq that identifies it, all its sources, and its text."""


def _offered(request: Assembly, name: str, room: int) -> list[Offer]:
    """An included thread's pins, then as much of its newest messages and its summary as fits."""
    state, labels = request.step.state, request.labels
    other = state.thread(name)
    said = [passage(each) for each in other.messages()][::-1]
    offers: list[Offer] = [
        (pin.seq, (pin.seq, pin.first), slots.line(pin)) for pin in state.pins.get(name, {}).values()
    ]
    for each in said:
        if each.text and each.role in labels:
            quote = blocks.quotes([replace(each, text=each.text[:_QUOTED_CHARACTERS])], labels)[0]
            offers.append((each.seq, (each.seq,), quote))
    offers += ((x.seq, (x.seq,), labels[f"summary.{x.section}"] + blocks.one_line(x.text)) for x in other.summary)
    chosen = []
    room -= request.setup.count_often(labels["loan"]) + request.setup.count(name) + 12
    for offer in offers:
        if (cost := request.setup.count_often(offer[2]) + 1) <= room:
            room -= cost
            chosen.append(offer)
        elif cost < 200:  # a long message may be passed over, but an ordinary one means that the room is used up
            break
    return chosen


def _loan(request: Assembly, name: str, offers: Sequence[Offer], thread: Thread) -> Iterator[Block]:
    if new := sorted(offer for offer in offers if offer[0] not in thread.shown):
        lines = [request.labels["loan"].format(scene=blocks.one_line(name)), *(text for _, _, text in new)]
        yield blocks.note("loan", lines, request.setup.count, (seq for _, seqs, _ in new for seq in seqs), name)


def _knowledge(request: Assembly, thread: Thread, room: int) -> list[Block]:
    stored = (*request.stored, *(draft.text for draft in thread.drafts[:-1] if not thread.complete))
    if not stored and not request.given:
        return []
    room = min(room, request.knowledge_room())
    return knowledge.noted(request.setup, request.text, request.given, stored, thread.shown, room, request.labels)


def _worth_a_search(request: Assembly, thread: Thread) -> bool:
    """A message that only may need the past, and names no code or speaker, does not wait for a long log to be read."""
    level, step = need(request.text), request.step
    if not 0 < level < LIKELY or step.log.cache.backlog(request.name, step.state.length) <= _QUICKLY_READ:
        return level > 0
    return bool(identifiers(request.text)) or any("name" in exchange.messages[0].body for exchange in thread.exchanges)


def _recalled(request: Assembly, thread: Thread, room: int) -> Iterator[Block]:
    if thread.complete or not request.mode.recall or not _worth_a_search(request, thread):
        return
    setup, step, room = request.setup, request.step, min(room, int(_RECALLED * request.limit))
    earlier = (*(pin.text for pin in request.pins), *(text_of(x.messages[0].body) for x in thread.exchanges[-_KNOWN:]))
    text, now = setup.entities.canonical(request.text, earlier), passage(thread.exchanges[-1].messages[0]).at
    found = step.archive().find(request.name, setup, lambda index: index.recall(text, thread.first, room, now))
    found = [each for each in found if each.seq not in thread.shown and step.state.on_branch(each.seq)]
    while found:
        lines = [request.labels["recall"], *blocks.quotes(found, request.labels, dated=True)]
        note = blocks.note("recall", lines, setup.count, (each.seq for each in found))
        if (excess := note.tokens - room) <= 0:
            yield note
            return
        while found and excess > 0:
            excess -= found.pop().tokens + 2
