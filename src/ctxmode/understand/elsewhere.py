"""How much a message gets back from the user's other conversations.

Every message is looked up. But those conversations are seldom about the matter at hand, and a long past matches all
somehow. So a first look at its rarer words, with its wording, decides between a full search and at most a reminder.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from ctxmode.language.analysis import analyse
from ctxmode.language.caching import remembered
from ctxmode.language.keys import holding, keys_in, spaced
from ctxmode.understand.excerpts import Basket, View
from ctxmode.understand.index import Corpus
from ctxmode.understand.passage import Passage
from ctxmode.understand.postings import rarity
from ctxmode.understand.question import Question
from ctxmode.understand.ranking import WHOLE, Hit, Ranking
from ctxmode.understand.recall import Recall
from ctxmode.understand.versions import definition

_FULL = 2_200  # tokens
_LEAST = 0.2  # of that; a smaller size is not worth a full search
# The signs that a message needs other conversations, in points. Each point short of _SURE leaves a third of the size.
_SURE = 9.5
_NEW = 4.5  # in full where this conversation has none of its words
_STRONG = 6.0  # in full where the user once said as much of it as two long words that were said only then
_WORDING = 0.8  # of what its wording counts within one conversation
_PERSONAL = 1.5
_OPENS = 1.5  # more where such a message is the first, since the model then knows nothing else of the user
_LOOKS_BACK = 2.0
_LENGTH = -1.0  # times the root of the number of its keys, since a long message matches more by chance
_FAINT = 0.4  # of the best score; it falls to nothing at the full size
_UNCOMMON = 200  # messages; the first look leaves out a key that more have
_COMMON = 1_000  # and does not count further

_LAST_TIME = 600  # tokens of the latest conversation, for a message that points at it
_REMINDER = 160  # tokens
_REMINDED = 2  # messages
_RARE = 24  # messages; a key that more have calls none to mind
_TELLING = 1.2  # long words that were said only once

_spaced = remembered(megabytes=2, per_character=2)(spaced)


class Counted(Corpus, Protocol):
    def count(self, key: str, most: int) -> int:
        """About how many messages have the key, or any number above `most`. It costs less than `holders`."""

    def latest(self) -> list[int]:
        """The messages of the conversation in which something was said last, in order."""


def recalled(
    question: Question, corpus: Counted, room: int, spare: int, view: View, here: Sequence[str]
) -> list[Passage]:
    """Quotations within about `room` tokens. `here` are the latest texts of the conversation that is asking.

    More than `spare` tokens would push some of that out of view, so only a message that surely needs them gets them.
    """
    look = _FirstLook(question, corpus, here)
    share = look.share()
    room = room if share == 1 else min(room, spare)
    last = _last_time(corpus, Basket(corpus.passages, view, min(room, _LAST_TIME))) if question.means_last_time else []
    room -= sum(each.tokens for each in last)
    if share < _LEAST:
        basket = Basket(corpus.passages, view, min(room, _FULL))
        for at in look.definitions():
            basket.take_work(at, question.symbols)
        basket.room = min(basket.room, _REMINDER)
        found = _taken(look.reminders(), basket)
    else:
        if not question.looks_back:
            question.work = None  # "the plan" is then one of this conversation's
        found = Recall(question, corpus).within(min(room, int(share * _FULL)), view, _FAINT * (1 - share))
    matched = {each.seq for each in found}
    return [each for each in last if each.seq not in matched] + found


def _last_time(corpus: Counted, basket: Basket) -> list[Passage]:
    """How the latest conversation began and ended, and the rest of what the user said in it."""
    said = corpus.latest()
    asked = [at for at in said if corpus.outlines[at].role == "user"]
    wanted = (*asked[:1], *asked[-1:], *said[-1:], *reversed(asked))
    return _taken((Hit(0.0, at) for at in wanted if corpus.sizes[at] <= basket.room), basket)


def _taken(hits: Iterable[Hit], basket: Basket) -> list[Passage]:
    for hit in hits:
        basket.take(hit)
    return basket.quotations()


class _FirstLook:
    """Its cost does not grow with the past. A key's worth is 1 for a long word that was said only once."""

    def __init__(self, question: Question, corpus: Counted, here: Sequence[str]) -> None:
        self._question = question
        self._corpus = corpus
        self._here = " ".join(map(_spaced, here))
        self._opens = not here
        self._new = [key for key in question.keys if not holding(key, [self._here])]

    def share(self) -> float:
        """How much of the full size the message gets, from 0 to 1."""
        question = self._question
        points = _WORDING * question.wording + _LOOKS_BACK * question.looks_back + _LENGTH * len(question.keys) ** 0.5
        points += (_PERSONAL + _OPENS * self._opens) * question.personal
        if _share(points + _NEW + _STRONG) < _LEAST:
            return 0.0
        counts = {key: self._corpus.count(key, _COMMON) for key in question.keys}
        worth = self._worth(counts)
        points += _NEW * (sum(map(worth.__getitem__, self._new)) / sum(worth.values()) if worth else self._opens)
        if _share(points + _STRONG) < _LEAST:
            return 0.0
        best = next(self._said({key: worth[key] for key, count in counts.items() if 0 < count <= _UNCOMMON}, 0.0), None)
        return _share(points + _STRONG * min(best.score / 2, 1) if best else points)

    def reminders(self) -> list[Hit]:
        """What the user told of something unusual that this message is the first here to name."""
        rare = self._worth({key: count for key in self._new if 0 < (count := self._corpus.count(key, _RARE)) <= _RARE})
        best = [hit for _, hit in zip(range(_REMINDED), self._said(rare, _TELLING), strict=False)]
        return [hit for hit in best if _tells(self._corpus.passages[hit.at].text)]

    def definitions(self) -> list[int]:
        """The newest code for each name that this message is the first here to use, unless it brings code itself."""
        question = self._question
        if not question.symbols or "\n" in question.text.strip():
            return []
        ranking = Ranking(question, self._corpus)
        found = (definition(ranking, name) for name in question.symbols[:_REMINDED] if self._is_new_and_rare(name))
        return [at for at in found if at is not None]

    def _is_new_and_rare(self, name: str) -> bool:
        key = max(sorted(keys_in(spaced(name))), key=len, default="")
        return spaced(name) not in self._here and 0 < self._corpus.count(key, _RARE) <= _RARE

    def _worth(self, counts: Mapping[str, int]) -> dict[str, float]:
        messages = len(self._corpus.outlines)
        unit = rarity(1, messages)
        return {key: self._question.keys[key] * rarity(count or 1, messages) / unit for key, count in counts.items()}

    def _said(self, keys: Mapping[str, float], least: float) -> Iterator[Hit]:
        """The user's short messages by what they have of these keys, the best first."""
        scores: defaultdict[int, float] = defaultdict(float)
        for key, worth in keys.items():
            for at in self._corpus.holders(key):
                scores[at] += worth
        for score, at in sorted([(score, at) for at, score in scores.items() if score >= least], reverse=True):
            if self._corpus.outlines[at].role == "user" and self._corpus.sizes[at] <= WHOLE:
                yield Hit(score, at)


def _tells(text: str) -> bool:
    """Whether a message of the user's says something, and does not only ask."""
    return Question(text).personal or not any(each.asks or each.requests for each in analyse(text).own.sentences)


def _share(points: float) -> float:
    return float(3 ** min(points - _SURE, 0))
