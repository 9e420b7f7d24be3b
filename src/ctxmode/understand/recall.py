"""Choosing what a message needs from those that the request no longer holds.

Every message is searched for. Its wording and the strength of the match set only how much comes back.
"""

from collections.abc import Iterable, Iterator, Mapping

from ctxmode.language.layout import defined_names
from ctxmode.lazy import lazy
from ctxmode.understand.excerpts import Basket, View, abridged
from ctxmode.understand.index import Corpus
from ctxmode.understand.need import need
from ctxmode.understand.passage import Passage
from ctxmode.understand.question import Question
from ctxmode.understand.ranking import Hit, Ranking
from ctxmode.understand.versions import chosen_option, corrections, newest_version, outcome
from ctxmode.understand.works import works

_FULL = 2_600  # tokens for a question about the past, and
_FULL_SHARE = 1 / 8  # this part of the budget
_SURE = 0.8  # the need from which a message gets that in full; below it the size falls by this
_POWER = 3
_UNHEARD = 0.7  # what such words count against the best match
_LEAST = 150  # tokens; a smaller size is no recall, but leaves room for a
_REMINDER = 1 / 40  # of the budget, about something that the message names and the request lacks
_RARE = 32  # messages at most may have a word that is reminded of
_TELLING = 0.125  # what that must be worth for each key of the message, against a word that was said only once

_LEADING = 3  # best hits that bring their newer versions
_FULLY = 2  # long messages that come back whole, if they are among
_NEAR_TOP = 20  # so many best hits, which also bring their corrections
_FAINT = 0.4  # of the best score is too little at the smallest size, and
_FAINTEST = 0.05  # at the full size
_PER_RESULT = 100  # tokens that a plain search's result usually has
_FOUND = 400  # tokens of each message that a plain search returns


class Recall:
    """One search, which can then be fitted to any room and view."""

    def __init__(self, question: Question, corpus: Corpus) -> None:
        self.question = question
        self._ranking = Ranking(question, corpus)
        self._passages = corpus.passages
        self._outlines = corpus.outlines
        self._corrections: dict[int, list[int]] = {}  # a fold asks for them again

    def choose(self, budget: int, room: int, view: View, summary: Iterable[int] = ()) -> list[Passage]:
        """Quotations within about `room` tokens, the most needed first.

        The `summary`, whose lines have these sizes, would like part of that room. It gives way only where the past is
        surely needed.
        """
        basket = Basket(self._passages, view, room)
        for at in self._works:
            basket.take_work(at, self.question.symbols)
        share = self._share(view)
        size = int(share * min(_FULL + _FULL_SHARE * budget, budget))
        if share < 1 and size > _LEAST:
            size = min(size, max(room - sum(summary), _LEAST))
        if size >= _LEAST or share == 1:
            basket.room = min(basket.room, size)
            self._fill(basket, self._ranking.scores, view, _FAINT * (1 - share) + _FAINTEST)
        elif unseen := self._unseen(view):
            basket.room = min(basket.room, max(int(_REMINDER * budget), _LEAST))
            self._fill(basket, unseen, view, _FAINT)
        if share < 1:
            basket.drop_summarized()
        return basket.quotations()

    def within(self, size: int, view: View, faint: float = 0.0) -> list[Passage]:
        """Quotations of about `size` tokens, however the message is worded, down to `faint` times the best score."""
        basket = Basket(self._passages, view, size)
        for at in self._works:
            basket.take_work(at, self.question.symbols)
        self._fill(basket, self._ranking.scores, view, faint)
        return basket.quotations()

    def _share(self, view: View) -> float:
        """How much of the full size the message gets, from 0 to 1."""
        matches = self._ranking.matches
        folded = next((matches[at] for at in self._ranking.best if not self._is_seen(at, view)), 0.0)
        seen = next((matches[at] for at in self._ranking.best if self._is_seen(at, view)), 0.0)
        unheard = sum(worth for key, worth in self._ranking.worth.items() if not self._ranking.holders[key])
        rival = max(seen, _UNHEARD * unheard)  # words that nobody has said yet tell of a new subject
        lead = folded / (folded + rival) if folded or rival else 0.5
        odds = need(self.question.wording, lead, folded and folded / self._ranking.rarity(1))
        return min(odds / _SURE, 1) ** _POWER

    def _unseen(self, view: View) -> dict[int, float]:
        """The messages that tell of something which this one names and nothing in view does."""
        ranking = self._ranking
        rare = (key for key, found in ranking.holders.items() if len(found) <= _RARE)
        absent = [key for key in rare if not any(self._is_seen(at, view) for at in reversed(ranking.holders[key]))]
        scores = ranking.summed({key: ranking.worth[key] for key in absent}, ranking.holders)
        least = _TELLING * ranking.rarity(1) * max(len(ranking.worth), 4)
        return {at: score for at, score in scores.items() if score >= least}

    def _is_seen(self, at: int, view: View) -> bool:
        seq = self._outlines[at].seq
        return seq in view.whole or seq in view.quoted

    @lazy
    def _works(self) -> list[int]:
        return works(self._ranking)

    def _fill(self, basket: Basket, scores: Mapping[int, float], view: View, faint: float) -> None:
        """Take the hits in order, down to `faint` times the best."""
        size = basket.room
        fully = _FULLY
        hits = self._ranking.hits(scores, size, view.whole)
        hits = [hit for hit in hits if not (basket.may_have(self._outlines[hit.at].seq, hit.at) and basket.has(hit))]
        for rank, hit in enumerate(hits):
            if hit.score < faint * hits[0].score or basket.room < 16:
                break
            if self._ranking.corpus.sizes[hit.at] > basket.room and not hit.section:
                continue
            if self._is_outdated(hit.at) or not all(map(basket.take, self._updates(hit, rank))):
                continue  # an old value never comes without the new one
            if (done := outcome(self._passages, hit.at)) and not basket.take(Hit(hit.score, done)):
                continue
            if hit.section and fully and rank < _NEAR_TOP and hit.at not in basket.spans:
                fully -= self._passages[hit.at].tokens <= 0.6 * size and basket.take(Hit(hit.score, hit.at))
            if basket.take(hit) and rank < _NEAR_TOP and (option := chosen_option(self._passages, hit.at)):
                basket.take(option)

    def _is_outdated(self, at: int) -> bool:
        """Whether it is code that has been written anew since."""
        if self.question.wants_first or not defined_names(self._passages[at].text):
            return False
        return newest_version(self._ranking, at) != at

    def _updates(self, hit: Hit, rank: int) -> Iterator[Hit]:
        if hit.section or rank >= _NEAR_TOP:
            return
        if hit.at not in self._corrections:
            self._corrections[hit.at] = list(corrections(self._ranking.corpus, hit.at))
        later = set(self._corrections[hit.at])
        if rank < _LEADING:
            later.add(newest_version(self._ranking, hit.at))
        yield from (Hit(hit.score, at) for at in sorted(later - {hit.at}, reverse=True))


def search(question: Question, corpus: Corpus, limit: int) -> list[Passage]:
    """The best matches for any text, best first: a question with its answer, and a long message abridged."""
    passages = corpus.passages
    ranking = Ranking(question, corpus)
    found: dict[int, None] = {}
    for hit in ranking.hits(ranking.matches, limit * _PER_RESULT):
        if len(found) >= limit:
            break
        found[hit.at] = None
        if hit.at + 1 < len(passages) and passages[hit.at].text.endswith(("?", "？")):
            found[hit.at + 1] = None
    return [abridged(passages[at], question, _FOUND) for at in list(found)[: max(limit, 0)]]
