"""How much the user's latest messages say."""

from collections.abc import Sequence

from ctxmode.understand import cues
from ctxmode.understand.lexicon import news
from ctxmode.understand.vectors import Vectors

_READ = 1_000  # characters of each message
_WORD, _WORDS = 0.07, 0.3  # a new word, and all the new words of one message
_REQUEST = 0.25  # a request with a new word
_VALUE = 0.45  # a new number, or a rule
_SAME_MEANING = 0.85  # cosine


def density(texts: Sequence[str], vectors: Vectors | None = None) -> float:
    """Under 0.25 for small talk or repetition, and over 0.75 for a run of constraints and values.

    ``texts`` are the user's latest messages, oldest first. With ``vectors``, saying a thing again in other words is
    repetition too. No messages give 0.5.
    """
    texts = [text[:_READ] for text in texts if text.strip()]
    known: set[str] = set()
    total = 0.0
    for at, text in enumerate(texts):
        new, lower = set(news(text)) - known, text.lower()
        known |= new
        numbers = sum(not word.isalpha() for word in new)
        firm = bool(new and (cues.RULE.search(lower) or cues.LIMIT.search(lower) or cues.LASTING.search(lower)))
        score = min(_WORD * len(new), _WORDS) + _VALUE * (numbers + 1.5 * firm)
        score += _REQUEST * bool(new and cues.PURPOSE.search(lower))
        if vectors and not numbers and any(vectors.of(text) @ vectors.of(old) > _SAME_MEANING for old in texts[:at]):
            score = 0.0
        total += min(score, 1.0)
    return total / len(texts) if texts else 0.5
