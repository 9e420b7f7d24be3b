"""Reading a session's past: the state at any position, a turn, a reply."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from ctxmode.engine.log.apply import apply
from ctxmode.engine.log.archive import Archive
from ctxmode.engine.log.events import AnyEvent, Prepared, Rewound, Said
from ctxmode.engine.log.state import State
from ctxmode.engine.log.tree import branch
from ctxmode.understand.skimming import Skimmer

_PAGE = 64  # records; each further page is twice as long
_BATCH = 1_000  # records held at once while the archive fills
Read = Callable[[int, int], Sequence[AnyEvent]]


class Log:
    """A session's records, behind ``read(start, stop)``.

    ``checkpoint`` gives a recent state to replay from. ``messages`` may leave out the records that no archive needs.
    """

    def __init__(self, read: Read, checkpoint: Callable[[], State] = State, messages: Read | None = None) -> None:
        self.read = read
        self._checkpoint = checkpoint
        self._messages = messages or read
        self.cache = Archive()
        self.skimmers: defaultdict[str, Skimmer] = defaultdict(Skimmer)  # by topic

    def archive(self, length: int) -> Archive:
        """The messages of at least the first ``length`` records."""
        return self.fill(self.cache, length)

    def fill(self, archive: Archive, length: int) -> Archive:
        """Bring an archive up to the first ``length`` records."""
        while (start := archive.length) < length:
            stop = min(start + _BATCH, length)
            archive.feed(self._messages(start, stop), start, stop)
        return archive

    def state_at(self, length: int) -> State:
        """The state after the first ``length`` records."""
        start = self._checkpoint()
        start = start if start.length <= length else State()
        return self.advance(start, self.read(start.length, length))

    def advance(self, state: State, events: Sequence[AnyEvent]) -> State:
        """The state after the records that follow it."""
        if any(type(event) is Rewound for event in events):
            events = branch([*self.read(0, state.length), *events])
            state = State()
        return reduce(apply, events, state)

    def turn(self, state: State, id: str) -> Prepared | None:
        """The turn on the current branch to which the application gave this id."""
        stop = state.length
        page = _PAGE
        while stop > 0:
            for event in reversed(self.read(max(stop - page, 0), stop)):
                if isinstance(event, Prepared) and event.id == id and state.on_branch(event.seq):
                    return event
            stop = stop - page
            page = 2 * page
        return None

    def reply(self, state: State, turn: Prepared) -> Said | None:
        """The turn's finished reply, or else its latest partial one."""
        reply = None
        for event in self._onward(turn.newest + 1, state.length):
            if isinstance(event, Said) and event.answers == turn.newest and state.on_branch(event.seq):
                reply = event
                if not reply.partial:
                    break
        return reply

    def _onward(self, start: int, stop: int) -> Iterator[AnyEvent]:
        page = _PAGE
        while start < stop:
            yield from self.read(start, min(start + page, stop))
            start = start + page
            page = 2 * page
