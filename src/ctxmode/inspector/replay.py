"""One thread's request at any point of a log, replayed from its nearest fold and not from the start.

A fold's record names all that the request then holds, so the work is bounded by the budget, however long the log.
"""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from ctxmode.core.apply import apply
from ctxmode.core.events import AnyEvent, Cleared, Folded, Framed, Moved, Prepared, Rebuilt, Rewound, Said, Unpinned
from ctxmode.core.state import State, Thread
from ctxmode.inspector.ledger import Ledger

Kind = TypeVar("Kind", bound=AnyEvent)
_SEQ = attrgetter("seq")
_OWN = (Said, Prepared, Framed, Folded, Rebuilt)  # these change only the thread that they name
_SHARED = {Unpinned, Moved, Cleared, Rewound}  # these can take something out of any thread


class Replay:
    """The states that it gives are right in one thread's request and its changes, and in nothing else."""

    def __init__(self) -> None:
        self.events: list[AnyEvent] = []
        self.ledger = Ledger()
        self.undone: dict[int, Rewound] = {}  # by the seq of each record that it took off the branch
        self._own: defaultdict[str, list[AnyEvent]] = defaultdict(list)
        self._folds: defaultdict[str, list[Folded]] = defaultdict(list)
        self._frames: defaultdict[str, list[Framed]] = defaultdict(list)
        self._shared: list[AnyEvent] = []
        self._copies: defaultdict[int, list[Folded]] = defaultdict(list)  # by the seq of the message that they copy
        self._opened: dict[str, int] = {}  # the seq of each thread's first record
        self._last: dict[str, tuple[int, State]] = {}  # each thread's last state, and the seq where its replay began

    def add(self, event: AnyEvent) -> None:
        self.events.append(event)
        if isinstance(event, _OWN):
            self._own[event.thread].append(event)
            self._opened.setdefault(event.thread, event.seq)
            if type(event) is Framed:
                self._frames[event.thread].append(event)
            elif type(event) is Folded:
                self._folds[event.thread].append(event)
                for copy in event.copies:
                    self._copies[copy.seq].append(event)
            return
        self.ledger.note(event)
        if type(event) in _SHARED:
            self._shared.append(event)
        if type(event) is Moved:
            self._opened.setdefault(event.target, event.seq)
        elif type(event) is Rewound:
            for seq in range(event.to, event.seq):
                self.undone.setdefault(seq, event)

    def stands(self, seq: int, length: int) -> bool:
        """Whether a record was on the branch when the log had ``length`` records."""
        return seq < length and (seq not in self.undone or self.undone[seq].seq >= length)

    def said(self, seq: int) -> Said:
        event = self.events[seq]
        assert isinstance(event, Said)
        return event

    def state(self, name: str, length: int, since: int) -> State:
        """The state after ``length`` records. The changes that it reports are right from seq ``since`` on."""
        fold = self._latest(self._folds[name], since, length)
        base, (began, state) = fold.seq if fold else 0, self._last.get(name, (0, State()))
        if not (began <= base < state.length and self.stands(state.length - 1, length)):
            began, state = base, self._at_fold(fold) if fold else State()
        own, start = self._own[name], max(state.length, self._opened[name])
        for event in heapq.merge(
            self._between(own, start, length), self._between(self._shared, start, length), key=_SEQ
        ):
            state = self._applied(state, event, name)
        self._last[name] = began, replace(state, length=length)
        return state

    def _between(self, events: Sequence[Kind], start: int, stop: int) -> Iterator[Kind]:
        span = events[bisect_left(events, start, key=_SEQ) : bisect_left(events, stop, key=_SEQ)]
        return (event for event in span if self.stands(event.seq, stop))

    def _latest(self, events: Sequence[Kind], before: int, length: int) -> Kind | None:
        earlier = (events[index] for index in reversed(range(bisect_left(events, before, key=_SEQ))))
        return next((event for event in earlier if self.stands(event.seq, length)), None)

    def _at_fold(self, fold: Folded) -> State:
        framed = self._latest(self._frames[fold.thread], fold.seq, fold.seq)
        copies = tuple(self._kept(seq, fold.seq + 1) for seq in fold.kept)
        return apply(apply(State(), framed) if framed else State(), replace(fold, copies=copies))

    def _kept(self, seq: int, length: int) -> Said:
        """A message as the folds so far have left it."""
        if fold := self._latest(self._copies.get(seq, ()), length, length):
            return next(copy for copy in fold.copies if copy.seq == seq)
        said = self.said(abs(seq))
        return said if seq > 0 else next(apply(State(), said).thread(said.thread).messages())  # a stand-in question

    def _applied(self, state: State, event: AnyEvent, name: str) -> State:
        """``apply``, after putting in place what the record takes from outside this thread."""
        pins = self.ledger.taken.get(event.seq, ())
        if type(event) is Unpinned and not any(pin.first in state.thread(name).shown for pin in pins):
            return state
        if type(event) is Moved and event.thread != name:
            state = replace(state, threads={name: state.thread(name), event.thread: self._source(event)})
        return apply(reduce(apply, pins, replace(state, pins={})) if pins else state, event)

    def _source(self, move: Moved) -> Thread:
        """A thread that holds the exchange as it was when it moved."""
        events = list(self._between(self._own[move.thread], move.exchange, move.seq))
        if not events or events[0].seq != move.exchange or any(type(event) is Folded for event in events):
            return self.state(move.thread, move.seq, move.exchange).thread(move.thread)
        messages = (event for event in events if type(event) is Said and event.exchange == move.exchange)
        return reduce(apply, messages, State()).thread(move.thread)
