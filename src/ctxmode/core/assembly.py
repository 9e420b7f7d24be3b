"""What the triggers, the fold and the notes all need to know about the request being put together."""

from itertools import takewhile

from ctxmode.core import blocks, knowledge, slots
from ctxmode.core.events import Block, Pinned, Said
from ctxmode.core.intake import Filing
from ctxmode.core.labels import Labels
from ctxmode.core.messages import escape, text_of
from ctxmode.core.modes import Mode
from ctxmode.core.settings import read_knowledge
from ctxmode.core.state import Thread
from ctxmode.core.step import Ask, Step
from ctxmode.core.trim import SMALLEST
from ctxmode.lazy import lazy
from ctxmode.text.words import identifiers
from ctxmode.understand.question import LIKELY, need

_KNOWLEDGE_AT_MOST = 0.7  # of the room, however little the others want
_QUICKLY_READ = 2000  # records


class Assembly:
    """One request in the making. ``mode_name`` is the mode in force until the triggers choose."""

    def __init__(self, step: Step, filing: Filing, ask: Ask) -> None:
        self.step, self.filing, self.ask = step, filing, ask
        self.setup, self.name = step.setup, filing.thread
        self.scene = step.setup.scene(filing.thread)
        self.mode_name = self.thread.mode
        self.recount = False  # the kept messages were counted by another tokenizer
        self.refiled = False  # a turn has been moved in or out
        self.earlier = ask.earlier if ask.earlier and ask.earlier.thread == self.name else None
        self.again = self.earlier.notes if self.earlier else ()
        self.note = [note for note in self.again if note.kind == "note"]  # the application's, for this message
        if ask.note and not filing.continues:
            self.note = [blocks.note("note", [escape(ask.note)], self.setup.count)]
        own = self.setup.knowledge(self.scene)
        self.stored: tuple[str, ...] = () if callable(own) else tuple(own)  # the scene's knowledge

    @property
    def thread(self) -> Thread:
        return self.step.state.thread(self.name)

    @property
    def mode(self) -> Mode:
        return self.setup.settings.modes[self.mode_name]

    @property
    def pins(self) -> list[Pinned]:
        return slots.in_force(self.step.state, self.name, self.mode)

    @lazy
    def labels(self) -> Labels:
        return self.step.state.labels()

    @lazy
    def text(self) -> str:
        """What the user asked."""
        return text_of(self.thread.exchanges[-1].messages[0].body)

    @property
    def worth_a_search(self) -> bool:
        """A message that only may need the past, and names no code or speaker, waits for no long log to be read."""
        level, step = need(self.text), self.step
        if not 0 < level < LIKELY or step.log.cache.backlog(self.name, step.state.length) <= _QUICKLY_READ:
            return level > 0
        return bool(identifiers(self.text)) or any("name" in each.messages[0].body for each in self.thread.exchanges)

    @lazy
    def given(self) -> tuple[str, ...]:
        """The knowledge that was retrieved for this message."""
        own = self.setup.knowledge(self.scene)
        sources = [source for source in (self.ask.knowledge, own if callable(own) else ()) if source]
        found = (read_knowledge(each(self.scene.name, self.text) if callable(each) else each) for each in sources)
        return tuple(text for texts in found for text in texts)

    @lazy
    def stranded(self) -> list[Said]:
        """Tool results that have just come for calls that were folded away meanwhile."""
        if not self.filing.last or self.thread.complete:
            return []
        results = takewhile(lambda e: not isinstance(e, Said) or e.role == "tool", reversed(self.step.events))
        new = [e for e in results if isinstance(e, Said) and e.thread == self.name]
        held = {exchange.seq: exchange for exchange in self.thread.exchanges}
        return [
            said
            for said in new
            if said.exchange not in held or not any(said in done for _, done in reversed(held[said.exchange].rounds))
        ]

    @property
    def overtaken(self) -> int | None:
        """The exchange being answered, if later questions have come since it began."""
        last = self.filing.last
        return last.exchange if last and last.exchange != self.thread.exchanges[-1].seq else None

    @lazy
    def limit(self) -> int:
        """The budget in our count. A correction from usage never leaves less than the fixed parts need."""
        thread = self.thread
        limit = min(thread.limit, self.ask.ceiling or thread.limit)
        return (
            limit if limit == thread.frame.budget else min(max(limit, self.fixed + 4 * SMALLEST), thread.frame.budget)
        )

    @property
    def own_notes(self) -> list[Block]:
        """The application's notes on the question: the new one, or in a tool loop the one already attached."""
        return [*self.note, *[note for note in self.thread.exchanges[-1].notes if note.kind == "note"]]

    @lazy
    def fixed(self) -> int:
        """The tokens of the application's own parts: prompt, tools, pins and note."""
        thread, count = self.thread, self.setup.count_often
        tokens = thread.frame.tokens + blocks.total(self.own_notes)
        if own := [pin for pin in self.step.state.pins_in(self.name) if pin.source is None]:
            sections = slots.sections(own, Mode(constraints="verbatim"), self.labels, count)
            tokens += blocks.total(blocks.memory(sections, self.labels, count))
        return tokens

    @property
    def whole(self) -> int:
        """The request's tokens if nothing were left out, notes aside."""
        return self.fixed + self.thread.whole + knowledge.size(self.setup, self.stored)

    def share(self, slot: str) -> int:
        """The tokens that a slot may take, given what the others want."""
        thread, count = self.thread, self.setup.count_often
        wanted = {
            "pins": sum(count(slots.line(pin)) + 1 for pin in self.pins if pin.source is not None),
            "knowledge": knowledge.size(self.setup, self.stored + (self.given if slot == "knowledge" else ())),
            "history": thread.tokens if self.mode.history == "last_turns" else thread.whole,
        }
        del wanted[slot]
        return self.setup.shares(self.scene).allot(slot, self.limit - self.fixed, **wanted)

    def knowledge_room(self) -> int:
        """The most that knowledge may take in this mode."""
        if self.mode.knowledge == "omitted":
            return 0
        room = int(_KNOWLEDGE_AT_MOST * (self.limit - self.fixed)) - self.thread.exchanges[-1].tokens
        return room if self.mode.knowledge == "verbatim" else min(room, self.share("knowledge"))

    def head(self, *, every_pin: bool) -> list[Block]:
        """The sections of the memory block that come before the summary."""
        pins = [pin for pin in self.pins if every_pin or not slots.spoken(pin, self.name, self.thread)]
        sections = slots.sections(pins, self.mode, self.labels, self.setup.count_often) if pins else []
        if self.stored:
            sections += knowledge.standing(self.setup, self.stored, self.knowledge_room(), self.labels)
        return sections
