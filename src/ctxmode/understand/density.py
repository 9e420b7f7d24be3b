"""How much the user's latest messages say."""

from collections.abc import Sequence

from ctxmode.text.words import terms
from ctxmode.understand.vectors import Vectors


def density(texts: Sequence[str], vectors: Vectors | None = None) -> float:
    """From 0 for small talk or repetition to 1 for a run of constraints and values."""
    return min(1.0, len({term for text in texts for term in terms(text)}) / (12 * len(texts))) if texts else 0.5
