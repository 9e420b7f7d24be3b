"""Finding the folded messages that a new one needs."""

from collections.abc import Iterable

from ctxmode.understand.passage import Passage
from ctxmode.understand.relevance import rank
from ctxmode.understand.vectors import Vectors


def need(text: str) -> float:
    """0 where the message cannot be asking about the past."""
    return float("?" in text or "？" in text)


class Index:
    """One scene's messages."""

    def __init__(self, vectors: Vectors | None = None) -> None:
        self._passages: list[Passage] = []

    def add(self, passages: Iterable[Passage]) -> None:
        """Take in the next messages, in the order of their ``seq``."""
        self._passages += passages

    def recall(self, text: str, before: int, room: int) -> list[Passage]:
        """What the message needs from those before ``before``, best first."""
        return [each for each in self.search(text, 5) if each.seq < before and each.tokens + 4 <= room // 5]

    def search(self, query: str, limit: int) -> list[Passage]:
        """The best matches, best first."""
        ranked = rank(query, [each.text for each in self._passages])
        return [self._passages[index] for index, score in ranked[:limit] if score]
