"""Finding the code, table, list or text that a message names or points at."""

from collections import defaultdict

from ctxmode.language.layout import has_shape
from ctxmode.understand.question import Work
from ctxmode.understand.ranking import Ranking, ranked
from ctxmode.understand.versions import definition, newest_version

_DESCRIBING = 3.0  # a word of "the payout script" counts so many times as much as any other
_NEWEST = 1.0  # what being the newest of its shape is worth, against a rare word that was said only once
_SCANNED = 800  # messages in which the newest is looked for
_HOLDERS = 250  # newest messages with each word that describes it
_WEIGHED = 16  # best matches


def works(ranking: Ranking) -> list[int]:
    """The replies that hold them, each in its newest version unless the first is wanted."""
    question = ranking.question
    named = [] if question.wants_first else [definition(ranking, name) for name in question.symbols]
    if found := [at for at in named if at is not None]:
        return list(dict.fromkeys(found))
    meant = _described(ranking, question.work) if question.work else None
    if meant is None:
        return []
    return [meant if question.wants_first else newest_version(ranking, meant)]


def _described(ranking: Ranking, work: Work) -> int | None:
    """The newest reply of this shape, unless another matches clearly better, counting the request for it."""
    outlines = ranking.outlines

    def is_shaped(at: int) -> bool:
        return outlines[at].role == "assistant" and has_shape(ranking.passages[at].text, work.shape)

    totals: defaultdict[int, float] = defaultdict(float)
    for key, weight in (ranking.question.keys | {key: _DESCRIBING * each for key, each in work.keys.items()}).items():
        holders = ranking.holders.get(key) or ranking.corpus.holders(key)
        worth = weight * ranking.rarity(len(holders))
        latest = holders[-_HOLDERS if key in work.keys else -min(ranking.depth, _HOLDERS) :]
        for at in {at + (outlines[at].role == "user") for at in latest} - {len(outlines)}:
            totals[at] += worth
    scores = ranking.discounted(totals)
    newest = next(filter(is_shaped, range(len(outlines))[:-_SCANNED:-1]), None)
    if newest is not None and not ranking.question.wants_first:
        scores[newest] = scores.get(newest, 0.0) + _NEWEST * ranking.rarity(1)
    return next(filter(is_shaped, ranked(scores)[:_WEIGHED]), newest)
