"""Telling the messages that would give away something that was to be forgotten, and searching without them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ctxmode.language.dates import Days
from ctxmode.language.keys import checksum_of, checksums_in
from ctxmode.language.sentences import sentence_ranges
from ctxmode.understand.index import Corpus
from ctxmode.understand.passage import Passage

HIDDEN = "[…]"


class Forgotten(NamedTuple):
    """The checksums of some keys, and until when the user's messages and the replies that have them are hidden.

    The user may tell a fact anew, but a later reply only repeats it. A matter's name gives nothing away.
    """

    words: frozenset[int]
    said: float
    replied: float

    def is_told_in(self, role: str, text: str, when: float) -> bool:
        """Whether one sentence has half of the words."""
        if not self.words or when > (self.said if role == "user" else self.replied):
            return False
        return self._is_in(text) and any(self._is_in(text[start:end]) for start, end in sentence_ranges(text))

    def _is_in(self, text: str) -> bool:
        return len(self.words.intersection(checksums_in(text))) >= _enough(len(self.words))


def words_of(keys: Iterable[str]) -> frozenset[int]:
    return frozenset(map(checksum_of, keys))


def without(corpus: Corpus, forgotten: Iterable[Sequence[str]], hides: Callable[[Passage], bool]) -> Corpus:
    """The corpus with `HIDDEN` for each message that has enough of one list of keys, and that it `hides`."""
    suspects = set()
    for keys in forgotten:
        counts = Counter(at for key in keys for at in corpus.holders(key))
        suspects |= {at for at, count in counts.items() if count >= _enough(len(keys))}
    hidden = {at for at in suspects if hides(corpus.passages[at])}
    return _Veiled(corpus, hidden) if hidden else corpus


def _enough(words: int) -> float:
    return max(words / 2, min(words, 2))


class _Veiled:
    def __init__(self, corpus: Corpus, hidden: set[int]) -> None:
        self._corpus = corpus
        self._hidden = hidden
        self.embeds = corpus.embeds
        self.passages = list(corpus.passages)
        self.sizes = list(corpus.sizes)
        for at in hidden:
            self.sizes[at] = 1
            self.passages[at] = replace(self.passages[at], text=HIDDEN, tokens=1)
        self.outlines = self.passages

    def searched(self, text: str) -> str:
        return self._corpus.searched(text)

    def holders(self, key: str, start: int = 0) -> list[int]:
        return [at for at in self._corpus.holders(key, start) if at not in self._hidden]

    def said_on(self, days: Days) -> list[int]:
        return [at for at in self._corpus.said_on(days) if at not in self._hidden]

    def closeness(self, text: str, positions: Sequence[int]) -> list[float]:
        found = zip(positions, self._corpus.closeness(text, positions), strict=True)
        return [0.0 if at in self._hidden else close for at, close in found]
