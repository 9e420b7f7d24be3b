"""Finding candidates: which of a topic's messages have a key, or were said on a day."""

import threading
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Protocol
from weakref import WeakSet

from ctxmode.language.dates import DAY, Days
from ctxmode.language.keys import holding, spaced
from ctxmode.understand.meaning import Meanings
from ctxmode.understand.passage import Outline, Passage
from ctxmode.understand.postings import Postings
from ctxmode.understand.vectors import Vectors

_FILED_AT_ONCE = 2_000  # messages, at least
_SEARCHES = 8  # within which all are filed, since each search has to scan the rest
_TOKENS = attrgetter("tokens")


class Corpus(Protocol):
    """What ranking needs of the messages that it searches. They are in time order, and known by their position."""

    @property
    def passages(self) -> Sequence[Passage]:
        """Read one at a time, and only where the text is needed."""

    @property
    def outlines(self) -> Sequence[Outline]: ...

    @property
    def sizes(self) -> Sequence[int]:
        """The tokens of each. They stand apart from the outlines, since every match is weighed by them."""

    @property
    def embeds(self) -> bool:
        """Whether it can tell `closeness`."""

    def searched(self, text: str) -> str:
        """The form of a text in which its keys are found."""

    def holders(self, key: str, start: int = 0) -> Sequence[int]:
        """The messages from `start` on that have the key, in order."""

    def said_on(self, days: Days) -> list[int]:
        """The messages of these days, in order."""

    def closeness(self, text: str, positions: Sequence[int]) -> list[float]:
        """How close in meaning each of these messages is to the text, from 0 to 1."""


class Index:
    """One topic's messages, found by the words of their `canonical` form and by their speaker's name.

    The first search only scans them, which is all that a worker may ever be asked for. Later ones file them.
    """

    def __init__(self, vectors: Vectors | None = None, canonical: Callable[[str], str] = str) -> None:
        self.vectors = vectors
        self.canonical = canonical
        self.meanings = Meanings()
        self.passages: list[Passage] = []
        self.sizes = array("i")
        self.postings = Postings()
        self.days: defaultdict[float, list[int]] = defaultdict(list)
        self.lock = threading.Lock()
        self._searched = False
        self._readers: WeakSet[_Snapshot] = WeakSet()  # those that share `passages` and `sizes`

    def add(self, passages: Sequence[Passage]) -> None:
        """Take in the next messages, in the order of their `seq`."""
        with self.lock:
            self._unshare()
            for at, each in enumerate(passages, len(self.passages)):
                self.days[each.at // DAY].append(at)
            self.passages += passages
            self.sizes.extend(map(_TOKENS, passages))
            self.postings.add(map(self.searched, passages))

    def truncate(self, seq: int) -> None:
        """Be as if the messages from `seq` on had never been added."""
        with self.lock:
            while self.passages and self.passages[-1].seq >= seq:
                self._unshare()
                last = self.passages.pop()
                self.sizes.pop()
                self.days[last.at // DAY].pop()
                self.postings.remove_last(self.searched(last))

    def searched(self, passage: Passage) -> str:
        text = self.canonical(passage.text)
        return spaced(f"{passage.speaker} {text}" if passage.speaker else text)

    def before(self, seq: int, newer: Sequence[Passage] = ()) -> Corpus:
        """The messages before `seq`, for one search. `newer` ones are searched too, but not kept."""
        with self.lock:
            if self._searched:
                self.postings.file(max(_FILED_AT_ONCE, len(self.passages) // _SEARCHES))
            self._searched = True
            snapshot = _Snapshot(self, bisect_left(self.passages, seq, key=attrgetter("seq")), newer)
            self._readers.add(snapshot)
        return snapshot

    def _unshare(self) -> None:
        """A search that is still under way keeps the lists as they were. So the usual one needs no copy of its own."""
        if self._readers:
            self.passages = self.passages[:]
            self.sizes = self.sizes[:]
            self._readers.clear()


class _Snapshot:
    def __init__(self, index: Index, known: int, newer: Sequence[Passage]) -> None:
        self._index = index
        self._known = known
        self._found: dict[tuple[str, int], Sequence[int]] = {}  # a scan is costly, and a fold asks again
        self._newer = list(map(index.searched, newer))
        self.embeds = index.vectors is not None
        self.passages = index.passages
        self.sizes = index.sizes
        if newer or known < len(self.passages):
            self.passages = [*self.passages[:known], *newer]
            self.sizes = self.sizes[:known] + array("i", map(_TOKENS, newer))
        self.outlines = self.passages

    def searched(self, text: str) -> str:
        return spaced(self._index.canonical(text))

    def holders(self, key: str, start: int = 0) -> Sequence[int]:
        if (key, start) not in self._found:
            self._found[key, start] = self._holders(key, start)
        return self._found[key, start]

    def _holders(self, key: str, start: int) -> Sequence[int]:
        with self._index.lock:
            found = self._index.postings.holders(key, start, self._known)
        if not self._newer:
            return found
        return [*found, *(self._known + at for at in holding(key, self._newer) if self._known + at >= start)]

    def said_on(self, days: Days) -> list[int]:
        with self._index.lock:
            lists = [said for day, said in self._index.days.items() if days.first <= day <= days.last]
            found = sorted(at for said in lists for at in said if at < self._known)
        newer = range(self._known, len(self.passages))
        return found + [at for at in newer if days.first <= self.passages[at].at // DAY <= days.last]

    def closeness(self, text: str, positions: Sequence[int]) -> list[float]:
        assert self._index.vectors
        return self._index.meanings.closeness(self._index.vectors, text, [self.passages[at].text for at in positions])
