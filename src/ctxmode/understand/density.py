"""How much the user's latest messages say."""

from collections.abc import Sequence
from functools import lru_cache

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
        said, firm, asks = _read(text)
        new = said - known
        known |= new
        numbers = sum(not word.isalpha() for word in new)
        score = min(_WORD * len(new), _WORDS) + _VALUE * (numbers + 1.5 * firm) + _REQUEST * asks if new else 0.0
        if vectors and not numbers and any(vectors.of(text) @ vectors.of(old) > _SAME_MEANING for old in texts[:at]):
            score = 0.0
        total += min(score, 1.0)
    return total / len(texts) if texts else 0.5


@lru_cache(maxsize=1024)  # near a threshold, each message is weighed on several turns
def _read(text: str) -> tuple[frozenset[str], bool, bool]:
    """The words that say something, whether the text sets a rule or limit, and whether it asks for something."""
    lower = text.lower()
    firm = cues.RULE.search(lower) or cues.LIMIT.search(lower) or cues.LASTING.search(lower)
    return frozenset(news(text)), bool(firm), bool(cues.PURPOSE.search(lower))
