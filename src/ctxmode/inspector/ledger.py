"""Every pin that a session has had, and what ended it."""

from msgspec import Struct
from msgspec.structs import replace

from ctxmode.core.events import SESSION, AnyEvent, Cleared, Moved, Pinned, Rewound, Unpinned

Place = tuple[str, str]  # a thread and a key
_CAUSES: dict[type, str] = {Rewound: "rewound", Cleared: "cleared"}


class Life(Struct, gc=False):
    pin: Pinned
    ended: AnyEvent | None = None

    @property
    def cause(self) -> str | None:
        if isinstance(self.ended, Unpinned):
            return self.ended.cause
        return _CAUSES.get(type(self.ended), "replaced") if self.ended else None


class Ledger:
    def __init__(self) -> None:
        self.held: dict[Place, Pinned] = {}
        self.taken: dict[int, list[Pinned]] = {}  # by the seq of the record that ended or moved them
        self._lives: dict[int, Life] = {}  # by the pin's seq, oldest first
        self._undo: list[tuple[int, Place, Pinned | None]] = []

    def note(self, event: AnyEvent) -> None:
        if type(event) is Pinned:
            self._change((event.thread, event.key), event, event)
        elif type(event) is Unpinned:
            self._take(self.held.get((event.thread, event.key)), event)
        elif type(event) is Cleared:
            for pin in [pin for pin in self.held.values() if pin.thread == event.thread and pin.source is not None]:
                self._take(pin, event)
        elif type(event) is Moved:
            for pin in [x for x in self.held.values() if x.source == event.exchange]:
                if pin.thread in (SESSION, event.thread):
                    self._take(pin, event)
                    thread = pin.thread and event.target
                    self._change((thread, pin.key), replace(pin, thread=thread), event)
        elif type(event) is Rewound:
            while self._undo and self._undo[-1][0] >= event.to:
                self._set(*self._undo.pop()[1:], event)

    def lives(self) -> list[Life]:
        """Without the application's pins that a rewind undid: the rewind sets each of them again."""
        return [x for x in self._lives.values() if x.pin.source is not None or type(x.ended) is not Rewound]

    def _take(self, pin: Pinned | None, event: AnyEvent) -> None:
        if pin:
            self.taken.setdefault(event.seq, []).append(pin)
            self._change((pin.thread, pin.key), None, event)

    def _change(self, place: Place, pin: Pinned | None, event: AnyEvent) -> None:
        self._undo.append((event.seq, place, self.held.get(place)))
        self._set(place, pin, event)

    def _set(self, place: Place, pin: Pinned | None, event: AnyEvent) -> None:
        if old := self.held.pop(place, None):
            self._lives[old.seq].ended = event
        if pin:
            self.held[place], self._lives[pin.seq] = pin, Life(pin)
