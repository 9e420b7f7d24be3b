"""How well each message, and each section of a long one, answers a question."""

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from ctxmode.language.dates import Days
from ctxmode.language.keys import holding, key_of, misspellings
from ctxmode.language.layout import Section, sections
from ctxmode.language.words import is_han
from ctxmode.lazy import lazy
from ctxmode.understand.index import Corpus
from ctxmode.understand.postings import rarity
from ctxmode.understand.question import Question, subject

WHOLE = 200  # tokens; a message up to this long is never cut
RECENT = 2_000  # messages; searches that go beyond the question's own words look no further back

_READ = 12_000  # over the square of the number of keys: so many of the newest messages with a key are read, but
_DEPTH = (16, 2_000)  # at least and at most so many
_USUAL = 80  # tokens; a longer message has more keys by chance
_SEEDS = 60  # best matches that lend to their neighbours
_NEIGHBOURS = ((1, 0.5), (-1, 0.4), (2, 0.3), (-2, 0.3), (3, 0.15), (-3, 0.15), (4, 0.15), (-4, 0.15))
_PAUSE = 6 * 3600  # seconds; messages further apart are not neighbours
_LEADS = 3  # best matches whose own words are searched for too
_LEAD_KEYS = 6
_LEAD = 0.3  # the weight of those words
_DATE = 1.5  # the weight of a date, against 1 for a word
_TOLD_LATER = 8  # days within which people tell of a day
_TOLD_EARLIER = 3
_MEANING = 12.0
_EMBEDDED = 512  # newest messages, beside the best matches
_OTHER_SIDE = 0.6  # what is left of the score where "I" or "you" points at the other speaker
_NOT_USER = 0.7  # most of what is asked about, the user said
_SECTION = 0.5  # what is left of the score of a section of a long message
_CONTEXT = 0.3  # the part of its message's score that a section gets
_BREVITY = 0.35  # scores are divided by this power of the length
_WEIGHED = 200  # best messages at most, and
_OPENED = 16  # long ones among them, to fill
_THOROUGH = 2_400  # tokens or more. For fewer, fewer are weighed
_MISSPELT = 6  # letters from which an unknown word may be a slip
_BRIEF = 12  # keys; a message with more needs neither slips nor leads to be understood


class Hit(NamedTuple):
    """A message by its position, or one section of it."""

    score: float
    at: int
    section: Section | None = None


class Ranking:
    """One search. `matches` is cheap, and tells whether the `hits` are worth working out."""

    def __init__(self, question: Question, corpus: Corpus) -> None:
        self.question = question
        self.corpus = corpus
        self.passages = corpus.passages
        self.outlines = corpus.outlines
        self._opened: dict[int, list[tuple[Section, float, float]]] = {}  # a fold asks for the hits again

    @lazy
    def holders(self) -> dict[str, Sequence[int]]:
        """The messages that have each key of the question."""
        return {key: self.corpus.holders(key) or self._misspelt(key) for key in self.question.keys}

    @lazy
    def worth(self) -> dict[str, float]:
        """What a match on each key is worth."""
        return {key: weight * self.rarity(len(self.holders[key])) for key, weight in self.question.keys.items()}

    @property
    def depth(self) -> int:
        """How many of the newest messages with each key are read."""
        return min(max(_READ // max(len(self.question.keys), 1) ** 2, _DEPTH[0]), _DEPTH[1])

    @lazy
    def matches(self) -> dict[int, float]:
        """How well each message matches by itself, in words and in meaning."""
        scores = self.summed(self.worth, self.holders)
        if self.corpus.embeds:
            newest = range(max(len(self.outlines) - _EMBEDDED, 0), len(self.outlines))
            read = sorted({*ranked(scores)[:_SEEDS], *newest})
            for at, close in zip(read, self.corpus.closeness(self.question.text, read), strict=True):
                if close:
                    scores[at] = scores.get(at, 0.0) + _MEANING * close
        return scores

    @lazy
    def best(self) -> list[int]:
        """The messages that match, best first."""
        return ranked(self.matches)

    @lazy
    def scores(self) -> dict[int, float]:
        """The matches, with what a message gains from its date, its neighbours and its subject."""
        scores = defaultdict(float, self.matches)
        for gains in (self._by_date(), self._by_neighbours(), self._by_leads()):
            for at, gain in gains:
                scores[at] += gain
        return scores

    def hits(self, scores: Mapping[int, float], size: int = _THOROUGH, known: Container[int] = ()) -> list[Hit]:
        """Enough hits to fill `size` tokens, apart from the messages whose seq is `known`.

        What is worth most for its size comes first, and of equals the newest.
        """
        effort = min(max(size / _THOROUGH, 1 / 8), 1)
        unopened = effort * _OPENED
        found: list[Hit] = []
        wanted = (at for at in ranked(scores) if self.outlines[at].seq not in known)
        for at in islice(wanted, int(effort * _WEIGHED)):
            tokens = self.corpus.sizes[at]
            if tokens <= WHOLE:
                found.append(Hit(scores[at] * self._prior(at, tokens), at))
            elif unopened > 0:
                unopened -= 1
                parts = self._opened[at] = self._opened.get(at) or self._sections(at)
                found += [Hit((own + _CONTEXT * scores[at]) * prior, at, each) for each, own, prior in parts]
        return sorted(found, key=itemgetter(0, 1), reverse=True)

    def rarity(self, holders: int) -> float:
        return rarity(holders, len(self.outlines))

    def _misspelt(self, key: str) -> Sequence[int]:
        """The recent messages with the word that an unknown one may have been meant as."""
        if len(key) < _MISSPELT or not key.isalpha() or is_han(key) or len(self.question.keys) > _BRIEF:
            return []
        start = max(len(self.outlines) - RECENT // 4, 0)
        meant = dict.fromkeys(map(key_of, misspellings(key)))
        return next(filter(None, (self.corpus.holders(each, start) for each in meant if each)), [])

    def summed(self, worth: Mapping[str, float], holders: Mapping[str, Sequence[int]]) -> dict[int, float]:
        """For each message, the worth of its keys."""
        depth = self.depth
        totals: dict[int, float] = {}
        for key, value in worth.items():
            for at in holders[key][-depth:]:
                totals[at] = totals[at] + value if at in totals else value
        return self.discounted(totals)

    def discounted(self, scores: Mapping[int, float]) -> dict[int, float]:
        sizes = self.corpus.sizes
        return {
            at: score * (_USUAL / sizes[at]) ** 0.25 if sizes[at] > _USUAL else score for at, score in scores.items()
        }

    def _by_date(self) -> Iterator[tuple[int, float]]:
        """A date counts as a word does, and so, at half, do the days around it: people tell of a day later."""
        if self.question.wants_first:
            yield from ((at, self.rarity(1)) for at in range(min(2, len(self.outlines))))
        for days in self.question.period.stretches if self.question.period else ():
            for stretch in (days, Days(days.first - _TOLD_EARLIER, days.last + _TOLD_LATER)):
                said = self.corpus.said_on(stretch)
                worth = _DATE * self.rarity(len(said))
                yield from ((at, worth) for at in sorted({*said[-_WEIGHED:], *self.matches.keys() & said}))

    def _by_neighbours(self) -> Iterator[tuple[int, float]]:
        """An answer seldom repeats the words of its question."""
        outlines = self.outlines
        for at in self.best[:_SEEDS]:
            for step, share in _NEIGHBOURS:
                near = at + step
                if 0 <= near < len(outlines) and abs(outlines[near].at - outlines[at].at) < _PAUSE:
                    yield near, share * self.matches[at]

    def _by_leads(self) -> Iterator[tuple[int, float]]:
        """The best matches name what the question only describes, and lead to what else was said of it."""
        if len(self.worth) > _BRIEF:
            return
        short = (at for at in self.best if self.corpus.sizes[at] <= WHOLE)
        keys: defaultdict[str, float] = defaultdict(float)
        for at in islice(short, _LEADS):
            for key, weight in subject(self.passages[at].text).items():
                if key not in self.worth:
                    keys[key] += min(len(key.encode()), 8) * weight * self.matches[at]
        start = max(len(self.outlines) - RECENT, 0)
        holders = {
            key: self.corpus.holders(key, start) for key in heapq.nlargest(3 * _LEAD_KEYS, keys, key=keys.__getitem__)
        }
        rarities = {key: self.rarity(len(found)) for key, found in holders.items() if len(found) > 1}
        telling = heapq.nlargest(_LEAD_KEYS, rarities, key=lambda key: keys[key] * rarities[key])
        yield from self.summed({key: _LEAD * rarities[key] for key in telling}, holders).items()

    def _sections(self, at: int) -> list[tuple[Section, float, float]]:
        """The sections that match, or else the first, each with its own score and its prior."""
        passage = self.passages[at]
        parts = sections(passage.text)
        texts = [self.corpus.searched(passage.text[slice(*part.lines)]) for part in parts]
        scores: defaultdict[int, float] = defaultdict(float)
        for key, worth in self.worth.items():
            holders = self.holders[key]
            for number in holding(key, texts) if bisect_left(holders, at) != bisect_right(holders, at) else ():
                scores[number] += worth
        found = []
        for number in heapq.nlargest(_SEEDS, scores, key=scores.__getitem__) or range(len(parts))[:1]:
            start, end = parts[number].lines
            prior = _SECTION * self._prior(at, passage.tokens * (end - start) // len(passage.text))
            found.append((parts[number], scores[number], prior))
        return found

    def _prior(self, at: int, tokens: int) -> float:
        role = self.outlines[at].role
        prior: float = max(tokens, 16) ** -_BREVITY
        if role != "user":
            prior *= _NOT_USER
        if self.question.about not in (None, role):
            prior *= _OTHER_SIDE
        return prior


def ranked(scores: Mapping[int, float]) -> list[int]:
    """The positions by their scores, highest first, and of equals the newest."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
