"""A message as a search: the keys to look for, and what its wording says about where the answer is."""

from itertools import chain
from typing import NamedTuple

from ctxmode.language.analysis import Source, analyse
from ctxmode.language.caching import remembered
from ctxmode.language.dates import DAY, Period, period, speaks_of_time
from ctxmode.language.keys import key_of, pairs
from ctxmode.language.layout import NAME, Shape, symbols
from ctxmode.language.lexicon import PLAIN_STEMS, STOP_WORDS, TALK_WORDS, root
from ctxmode.language.packs import Cues
from ctxmode.language.words import is_han, plain, words
from ctxmode.lazy import lazy
from ctxmode.understand.need import need, wording

_END = 400  # characters read at each end of a long message
_MOST_KEYS = 36
_SHORT = 3  # bytes: three letters, or one Chinese character
_SHORT_WORD = 0.6  # the weight of a word up to that long
_PLAIN = 0.6  # the weight of a word of small talk
_NAMED = 1.3  # of a name
_PASTED = 0.5  # and of one that the user did not type
_cues = Cues("recall")


class Work(NamedTuple):
    """Something that was made, by its shape and the keys of the words that describe it."""

    shape: Shape
    keys: dict[str, float]


class Question:
    """Any message, whether or not it asks. `now` is when it was said, in epoch seconds, or 0 where that is unknown."""

    def __init__(self, text: str, now: float = 0.0) -> None:
        self.text = text
        self.now = now
        self._analysis = analyse(_ends(text) if len(text) > 20 * _END else text)
        self._typed = plain(_ends(self._analysis.own.text))

    @lazy
    def period(self) -> Period | None:
        return period(self._typed, int(self.now // DAY)) if self.now else None

    @property
    def speaks_of_time(self) -> bool:
        return speaks_of_time(self._typed)

    @lazy
    def keys(self) -> dict[str, float]:
        """What to search for, each key with its weight."""
        analysis = self._analysis
        pasted = (analysis.text[start:end] for start, end, source in analysis.spans if source in _HANDED_IN)
        found = {key: _PASTED * weight for key, weight in subject("\n".join(pasted)).items()}
        found |= subject(self._typed.replace(self.period.words, " ") if self.period else self._typed)
        names = subject(" ".join(NAME.findall(_ends(analysis.own.text))))
        found |= dict.fromkeys(sorted(names.keys() & found.keys()), _NAMED)
        best = sorted(sorted(found, key=len, reverse=True), key=found.__getitem__, reverse=True)
        return {key: found[key] for key in best[:_MOST_KEYS]}

    @lazy
    def symbols(self) -> list[str]:
        """The names from a program that it mentions, such as `parse_amount`."""
        return symbols(_ends(self.text))[:_MOST_KEYS]

    @lazy
    def wording(self) -> float:
        """How much it sounds as if it needs the past, in log-odds."""
        return wording(self._analysis.own)

    @lazy
    def personal(self) -> bool:
        """Whether the user speaks of themselves."""
        return bool(_cues.SELF.search(self._typed))

    @lazy
    def looks_back(self) -> bool:
        """Whether it speaks of the past in so many words."""
        return bool(_cues.PAST.search(self._typed))

    @property
    def means_last_time(self) -> bool:
        """Whether it points at the conversation before this one."""
        return bool(_cues.LAST_TIME.search(self._typed))

    @lazy
    def about(self) -> str | None:
        """The role of whoever probably said the answer, if it speaks of only one side."""
        if _cues.ADVICE.search(self._typed) and not _cues.PAST.search(self._typed):
            return "user"
        user = self.personal
        assistant = bool(_cues.LISTENER.search(self._typed))
        return None if user == assistant else "user" if user else "assistant"

    @lazy
    def work(self) -> Work | None:
        """The work that it points at, as "the function" and "your meal plan" do."""
        match = _cues.WORK.search(self._typed)
        if not match or not match.lastgroup:
            return None
        noun = subject(match[match.lastgroup]) or {match[match.lastgroup]: 1.0}
        shape = Shape(match.lastgroup)
        telling = 0.1 if shape in (Shape.CODE, Shape.TABLE) else 0.5  # code seldom calls itself code
        return Work(shape, subject(match[0]) | {key: telling * weight for key, weight in noun.items()})

    @lazy
    def wants_first(self) -> bool:
        """Whether it is after how something began."""
        return bool(_cues.FIRST.search(self._typed))

    @property
    def recollects(self) -> bool:
        """Whether it probably asks about something said before, or names an order number or the like."""
        return need(self.wording, lead=0.5, strength=0) > 0.5 or bool(self._analysis.references)

    @lazy
    def named(self) -> dict[str, float]:
        """The keys of its order numbers and the like if it has any, and otherwise all its keys."""
        return subject(" ".join(self._analysis.references)) or self.keys


_HANDED_IN = (Source.CODE, Source.PASTED)


def subject(text: str) -> dict[str, float]:
    """The keys of the words that say what a text is about, each with a weight of at most 1."""
    return dict(chain.from_iterable(map(_weighed, dict.fromkeys(words(_ends(text))))))


@remembered(megabytes=8, per_character=20)
def _weighed(word: str) -> tuple[tuple[str, float], ...]:
    if word in STOP_WORDS or word in TALK_WORDS:
        return ()
    weight = 1.0 if len(word.encode()) > _SHORT else _SHORT_WORD
    if root(word) in PLAIN_STEMS:
        weight *= _PLAIN
    keys = (pairs(word) or [word]) if is_han(word) else [key_of(word)]
    return tuple([(key, weight) for key in keys if key])


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"
