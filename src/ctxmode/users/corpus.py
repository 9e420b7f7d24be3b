"""A user's index in the form that recall searches. A message is read from its log only when its words are needed."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace

from ctxmode.engine.log.archive import passage
from ctxmode.engine.log.events import Pinned, Said
from ctxmode.engine.users.past import Place
from ctxmode.language.dates import DAY, Days
from ctxmode.language.keys import checksum_of, spaced
from ctxmode.understand.forgetting import HIDDEN
from ctxmode.understand.passage import Outline, Passage
from ctxmode.users.segments import ROLES, Table


class Part(NamedTuple):
    """A segment whose messages stand from ``start`` to before ``stop``."""

    start: int
    stop: int
    holders: Callable[[int], Sequence[int]]


class Own(NamedTuple):
    """An owner in the table, and the position of its first message."""

    owner: int
    first: int


class _Outline(Struct, gc=False):
    seq: int
    role: str
    at: float


class _OnDemand(dict[int, Any]):
    """Stands for a long list of which few items are wanted, and those again and again."""

    def __init__(self, length: int, make: Callable[[int], Any]) -> None:
        self._length = length
        self._make = make

    def __len__(self) -> int:
        return self._length

    def __missing__(self, at: int) -> Any:
        item = self[at] = self._make(at)
        return item


class Searched:
    """The messages of the session that is asking, its ``own``, are left out."""

    embeds = False

    def __init__(
        self,
        table: Table,
        parts: Sequence[Part],
        sessions: Mapping[int, str],
        own: Own | None,
        read: Callable[[Place], Said | Pinned | None],
        hides: Callable[[Passage], bool],
    ) -> None:
        self._table = table
        self._parts = parts
        self._sessions = sessions
        self._own = own
        self._read = read
        self._hides = hides
        self.sizes = table.sizes
        self.outlines = cast(Sequence[Outline], _OnDemand(len(table.seqs), self._outline))
        self.passages = cast(Sequence[Passage], _OnDemand(len(table.seqs), self._passage))

    def place(self, at: int) -> Place:
        return Place(self._sessions[self._table.owners[at]], self._table.seqs[at])

    def searched(self, text: str) -> str:
        return spaced(text)

    def count(self, key: str, most: int) -> int:
        wanted = checksum_of(key)
        count = 0
        for part in self._parts:
            count += len(part.holders(wanted))
            if count > most:
                break
        return count

    def holders(self, key: str, start: int = 0) -> list[int]:
        wanted = checksum_of(key)
        found: list[int] = []
        for first, stop, holders in self._parts:
            if stop > start:
                numbers = holders(wanted)
                found += [first + number for number in numbers[bisect_left(numbers, start - first) :]]
        return self._of_others(found)

    def said_on(self, days: Days) -> list[int]:
        first = days.first * DAY
        last = (days.last + 1) * DAY
        return self._of_others([at for at, time in enumerate(self._table.times) if first <= time < last])

    def latest(self) -> list[int]:
        owners = self._table.owners
        others = self._of_others(list(range(len(owners))))
        last = max(reversed(others), key=self._table.times.__getitem__, default=0)
        return [at for at in others if owners[at] == owners[last]]

    def closeness(self, text: str, positions: Sequence[int]) -> list[float]:
        return [0.0] * len(positions)

    def _of_others(self, positions: list[int]) -> list[int]:
        if self._own:
            owner, first = self._own
            since = bisect_left(positions, first)
            positions[since:] = [at for at in positions[since:] if self._table.owners[at] != owner]
        return positions

    def _outline(self, at: int) -> _Outline:
        table = self._table
        return _Outline(at, ROLES[table.roles[at]], table.times[at])

    def _passage(self, at: int) -> Passage:
        record = self._read(self.place(at)) if self._of_others([at]) else None
        if isinstance(record, Said) and not self._hides(found := passage(record)):
            return replace(found, seq=at)
        return Passage(at, ROLES[self._table.roles[at]], HIDDEN, 1)
