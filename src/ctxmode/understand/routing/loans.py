"""Making a misroute survivable: which exchanges of other scenes a request should also see."""

from collections.abc import Sequence
from itertools import takewhile

from ctxmode.understand.routing import cues
from ctxmode.understand.routing.reading import Question, Reader
from ctxmode.understand.routing.records import MAIN, Past, Scores

UNSURE = 0.7  # a turn below this confidence may belong elsewhere
_MOST = 6  # exchanges from one scene

# In log-odds.
_DOUBT = 2.5  # a scene this far behind may be the right one
_LEANING = 5.0  # and so may the scene just left, if the message leans on what was said there
_SHARED = 2.0  # the least that an exchange must say for another scene to be lent to it


def loans(
    reader: Reader, question: Question, scene: str, active: str, scores: Scores, others: Sequence[Past]
) -> set[int]:
    """Of ``others``, the recent exchanges of other scenes, those to quote in ``scene``."""
    lent: list[Past] = []
    by_scene: dict[str, list[Past]] = {}
    for past in others:
        by_scene.setdefault(past.scene, []).append(past)
    for name, pasts in by_scene.items():
        behind = scores.get(scene, 0.0) - scores.get(name, 0.0)
        if name == MAIN:
            lent += _stranded(pasts) if active == MAIN else ()
        elif _may_be_meant(question, name, name == active, behind):
            lent += pasts[-_MOST:]
        elif active != scene:
            lent += (past for past in pasts if _is_shared(reader, past, scene))
            if name == active:
                lent += takewhile(lambda past: past.confidence < UNSURE, reversed(pasts))
            if _is_pointed_at(question, name, name == active):
                lent += _naming(reader, pasts)
    return {past.seq for past in lent}


def _stranded(pasts: list[Past]) -> list[Past]:
    """What was said before any topic came up, but for greetings and small talk."""
    return [past for past in pasts if past.confidence < UNSURE][-_MOST:]


def _may_be_meant(question: Question, scene: str, just_left: bool, behind: float) -> bool:
    """Whether the message may belong to this scene rather than to the chosen one."""
    if question.ruled:
        return False
    if (
        just_left
        and behind < _LEANING
        and question.opens <= 0
        and (question.refers or cues.NEARBY.find(question.plain))
    ):
        return True
    return behind < _DOUBT and (scene in question.scores or (just_left and not question.words))


def _is_shared(reader: Reader, past: Past, scene: str) -> bool:
    """Whether an exchange speaks for ``scene`` as much as for its own."""
    asked, answered = reader.question(past.question).scores, reader.reply(past.reply).scores
    here = asked.get(scene, 0.0) + answered.get(scene, 0.0)
    return here >= max(_SHARED, asked.get(past.scene, 0.0) + answered.get(past.scene, 0.0))


def _is_pointed_at(question: Question, scene: str, just_left: bool) -> bool:
    """Whether the message points at something in the scene: "a taxi to that restaurant", "a taxi to get there"."""
    if just_left and cues.THERE.find(question.plain):
        return True
    named = any(word.key and word.scores.get(scene) == max(word.scores.values()) for word in question.known.values())
    return named and bool(cues.POINTS.find(question.plain))


def _naming(reader: Reader, pasts: list[Past]) -> list[Past]:
    """The exchanges likeliest to name the thing: the last that says anything, and the one that adds most new words."""
    seen: set[str] = set()
    ranked = []
    for past in pasts[-_MOST:]:
        asked, answered = reader.question(past.question), reader.reply(past.reply)
        words = (asked.words - asked.known.keys()) | (answered.words - answered.known.keys())
        if words:
            ranked.append((len(words - seen), past.seq, past))
        seen |= words
    return [ranked[-1][2], max(ranked)[2]] if ranked else pasts[-1:]
