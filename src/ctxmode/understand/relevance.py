"""Which knowledge texts bear on a message."""

from collections.abc import Sequence

from ctxmode.text.words import terms
from ctxmode.understand.vectors import Vectors


def rank(query: str, texts: Sequence[str], vectors: Vectors | None = None) -> list[tuple[int, float]]:
    """Every text's index and score, best first and ties in order. A score of 0 means unrelated."""
    wanted = set(terms(query))
    return sorted(enumerate(float(len(wanted.intersection(terms(text)))) for text in texts), key=lambda row: -row[1])
