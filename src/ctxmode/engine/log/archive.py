"""Every message on a session's current branch, with a recall index for each topic."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from operator import attrgetter

from msgspec.structs import replace

from ctxmode.config.setup import Setup
from ctxmode.engine.log.events import AnyEvent, Cleared, Moved, Revised, Rewound, Said
from ctxmode.engine.log.exchange import supersedes
from ctxmode.engine.log.tree import Key, Line, branch, key_of
from ctxmode.messages import INSTRUCTING, OVERHEAD, bare_text, text_of, time_of, utc_offset
from ctxmode.understand.index import Corpus, Index
from ctxmode.understand.passage import Passage

KINDS = (Said, Revised, Moved, Cleared, Rewound)
CLEARED = ""  # the topic of a message whose scene was cleared


def passage(said: Said) -> Passage:
    """A message as plain text."""
    body = said.body
    if text := bare_text(body):
        return Passage(said.seq, body["role"], text, said.tokens - OVERHEAD, None, said.at)
    name = body.get("name")
    speaker = name if isinstance(name, str) else None
    at = (time_of(body) or said.at) + (utc_offset(body) or 0)  # so that its day is the writer's
    return Passage(said.seq, body["role"], text_of(body), said.tokens - OVERHEAD, speaker, at)


def _searchable(messages: Iterable[Said]) -> list[Passage]:
    found = map(passage, messages)
    return [each for each in found if each.role not in INSTRUCTING and each.text and not each.text.isspace()]


class Archive:
    """A cache of the log, filled only when something needs it. Hold ``lock`` to read its attributes."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.length = 0
        self.messages: dict[int, Said] = {}
        self.exchanges: dict[int, list[int]] = {}
        self.left: dict[Key, int] = {}  # for each message of a branch that was left, where that branch ends
        self.erased: dict[int, Said] = {}  # messages from a deletion or an edit on: no list leads back to them
        self._events: list[AnyEvent] = []  # of every branch
        self._superseding: set[int] = set()  # replies that took the place of a partial one
        self._line: Line | None = None
        self._indexes: dict[str, tuple[Index, Setup]] = {}  # each with its maker
        self._changed: dict[str, int] = {}  # for each topic, the seq from which its index is out of date

    def feed(self, events: Iterable[AnyEvent], start: int, stop: int) -> None:
        """Take in records ``start`` to ``stop - 1``, if they come next. Only those of ``KINDS`` need be given."""
        with self.lock:
            if not start <= self.length < stop:
                return
            known = self.length
            self.length = stop
            for event in events:
                if event.seq >= known and type(event) in KINDS:
                    if type(event) is Rewound:
                        self._rewind(event)
                    else:
                        self._apply(event)
                    self._events.append(event)

    def truncate(self, length: int) -> None:
        """Forget the records from ``length`` on, for a log that was cut back to there."""
        with self.lock:
            self._go_back(length)
            del self._events[self._place(length) :]
            self.length = min(self.length, length)

    @property
    def line(self) -> Line:
        """The current branch, to compare a list with."""
        if self._line is None:
            self._line = Line(self.messages[seq] for seqs in self.exchanges.values() for seq in seqs)
        return self._line

    def line_to(self, end: int) -> Line | None:
        """A branch that was left, unless it holds something that has since been deleted or edited."""
        other = Archive()
        other._replay(self._events[: self._place(end)])
        return other.line if self.erased.keys().isdisjoint(other.messages) else None

    def history(self, wanted: Callable[[str], bool]) -> list[Said]:
        """The messages of the wanted topics, oldest first, each reply after its question."""
        with self.lock:
            every = (self.messages[seq] for seqs in self.exchanges.values() for seq in seqs)
            return [said for said in every if said.topic != CLEARED and wanted(said.topic)]

    def corpus(self, topic: str, setup: Setup, before: int, newer: Iterable[Said] = ()) -> Corpus:
        """A topic's messages before a seq, to search. ``newer`` ones are searched too, but not kept."""
        with self.lock:
            index, maker = self._indexes.get(topic) or (None, setup)
            changed = self._changed.pop(topic, self.length)
            if index is None or not setup.searches_like(maker):
                index = Index(setup.vectors, setup.entities.canonical if setup.settings.entities else str)
                changed = 0
            self._indexes[topic] = index, setup
            index.truncate(changed)
            latest = [self.messages[seq] for seq in takewhile(changed.__le__, reversed(self.messages))]
            index.add(_searchable([said for said in reversed(latest) if said.topic == topic]))
            return index.before(before, _searchable(newer))

    def _touch(self, said: Said) -> None:
        """Note that a message came, went or changed."""
        if said.seq <= self._changed.get(said.topic, said.seq):
            self._changed[said.topic] = said.seq

    def _apply(self, event: AnyEvent) -> None:
        if type(event) is Said:
            self._add(event)
        elif type(event) is Revised and event.message in self.messages:
            said = replace(self.messages[event.message], body=event.body, tokens=event.tokens)
            self.messages[said.seq] = said
            self._touch(said)
            if self._line:
                self._line.swap(said)
        elif type(event) is Moved:
            self._refile(self.exchanges.get(event.exchange, ()), event.topic, event.target)
        elif type(event) is Cleared:
            self._refile(list(self.messages), event.topic, CLEARED)

    def _add(self, said: Said) -> None:
        seqs = self.exchanges.setdefault(said.exchange, [])
        if seqs:
            topic = self.messages[seqs[0]].topic
            said = said if said.topic == topic else replace(said, topic=topic)
            if said.answers is not None and supersedes(said, self.messages[seqs[-1]]):
                self._remove(self.messages[seqs[-1]])
                self.exchanges[said.exchange] = seqs
                self._superseding.add(said.seq)
        seqs.append(said.seq)
        self.messages[said.seq] = said
        self._touch(said)
        if self._line and said.exchange == next(reversed(self.exchanges)):
            self._line.add(said)
        else:
            self._line = None

    def _remove(self, said: Said) -> None:
        """Take out the last message of an exchange."""
        del self.messages[said.seq]
        self.exchanges[said.exchange].pop()
        if not self.exchanges[said.exchange]:
            del self.exchanges[said.exchange]
        if self._line and self._line.messages[-1:] == [said]:
            self._line.drop_last()
        else:
            self._line = None
        self._touch(said)

    def _refile(self, seqs: Iterable[int], source: str, target: str) -> None:
        for seq in seqs:
            if self.messages[seq].topic == source:
                self._touch(self.messages[seq])
                self.messages[seq] = replace(self.messages[seq], topic=target)
                self._touch(self.messages[seq])
        self._line = None

    def _rewind(self, event: Rewound) -> None:
        for said in self._go_back(event.to):
            if event.erases:
                self.erased[said.seq] = said
            else:
                self.left[key_of(said.body)] = event.seq

    def _go_back(self, to: int) -> list[Said]:
        """Become the branch that ends with the log's first ``to`` records, and return the messages that left."""
        place = self._place(to)
        if all(self._is_simply_undone(event, to) for event in self._events[place:]):
            gone = list(takewhile(lambda said: said.seq >= to, reversed(self.messages.values())))
            for said in gone:
                self._remove(said)
            return gone
        before = self.messages
        self._replay(self._events[:place])
        return [said for seq, said in before.items() if seq not in self.messages]

    def _is_simply_undone(self, event: AnyEvent, to: int) -> bool:
        """Whether an event after ``to`` changed nothing before it."""
        if type(event) is Said:
            return event.exchange >= to or event.seq not in self._superseding
        if type(event) is Revised:
            return event.message >= to
        return type(event) is Rewound and event.to >= to

    def _replay(self, events: Sequence[AnyEvent]) -> None:
        self.messages = {}
        self.exchanges = {}
        self._line = None
        self._indexes.clear()
        for event in branch(events):
            self._apply(event)

    def _place(self, seq: int) -> int:
        return bisect_left(self._events, seq, key=attrgetter("seq"))
