"""When the assistant's reply ends the goal. A goal wrongly called done is never seen to, so any doubt keeps it open."""

from ctxmode.language.analysis import Analysis, Part, analyse
from ctxmode.language.caching import remembered
from ctxmode.language.lexicon import STOP_WORDS, root
from ctxmode.language.packs import Cues, cues_by_key
from ctxmode.language.words import has_han, plain, segmenter
from ctxmode.understand.pins.statements import only_asks

_READ = 600  # characters of the reply
_VERB = 4  # letters that the forms of a regular verb share
_SHORTEST_NUMBER = 3
_cues = Cues("goals")
_pins = Cues("pins")


def is_whole(goal: str) -> bool:
    """Whether a statement can stand as a goal. A fragment cannot, nor an order that the next reply will fill."""
    return not (
        any(cue.match(plain(goal)) for cue in (_pins.FRAGMENT, _pins.WRITING, _pins.INQUIRY)) or only_asks(goal)
    )


def finishes(goal: str, reply: str) -> bool:
    """Whether the reply says, without a condition, that this goal is done, and does not go on to ask about it."""
    wanted = analyse(goal)
    answer = Analysis(reply[:_READ])
    if not (_cues.OUTRIGHT.match(answer.plain) or _may_report(wanted, answer)):
        return False
    sentences = answer.own.sentences
    doubts = [each for each in sentences if _cues.PENDING.search(each.plain)]
    if _cues.PARTLY.search(answer.plain) or any(
        each.asks and _acts(each.plain) & _acts_wanted(goal) for each in doubts
    ):
        return False
    claims = [each for each in sentences if each not in doubts and not _names_another(wanted, each)]
    if sentences and sentences[0] in claims and _cues.OUTRIGHT.match(sentences[0].plain):
        return True
    return any(_reports(wanted, claim) for claim in claims)


def _may_report(goal: Part, answer: Part) -> bool:
    """Whether a reply names the goal's act, and anything as done. Most do not, and this is quick to see."""
    acts = cues_by_key("goals", "ACTS")
    verb = next(iter(goal.news), "")[:_VERB]
    if not (
        has_han(goal.text)
        or verb in answer.plain
        or any(acts[act].search(answer.plain) for act in _acts_wanted(goal.text))
    ):
        return False
    return bool(
        _cues.CLAIM.search(answer.plain) or (_cues.EVERY.search(goal.plain) and _cues.EVERY.search(answer.plain))
    )


def _acts(text: str) -> set[str]:
    return {act for act, cue in cues_by_key("goals", "ACTS").items() if cue.search(text)}


@remembered(megabytes=1, per_character=2)  # every reply is held against the goal
def _acts_wanted(goal: str) -> set[str]:
    return _acts(plain(goal))


def _names_another(goal: Part, claim: Part) -> bool:
    """Whether both name a number, and not the same one."""
    ours = _numbers(goal)
    theirs = _numbers(claim)
    return bool(ours and theirs and ours.isdisjoint(theirs))


def _numbers(part: Part) -> set[str]:
    return {word for word in part.words if len(word) >= _SHORTEST_NUMBER and not word.isalpha()}


def _reports(goal: Part, claim: Part) -> bool:
    """Whether a sentence says that the very thing which the goal asks for was done."""
    if _cues.EVERY.search(goal.plain):
        return bool(_cues.EVERY.search(claim.plain)) and _has_verb_of(goal, claim)
    if not _cues.CLAIM.search(claim.plain):
        return False
    wanted = _acts_wanted(goal.text)
    if not wanted:
        return _has_verb_of(goal, claim)
    done = {act for verb in _cues.DONE_TO.finditer(claim.plain) for act in _acts(verb[0])}
    if not done and _cues.CARRIED_OUT.search(claim.plain):
        done = _acts(claim.plain)
    return not wanted.isdisjoint(done)


def _has_verb_of(goal: Part, claim: Part) -> bool:
    """Whether the goal's own verb comes back as something done: "Convert each PDF", "I converted all 12"."""
    if has_han(goal.text):
        done = _cues.ALREADY.search(claim.plain)
        verbs = [word for word, tag in segmenter().tag(goal.plain) if tag == "v" and word not in STOP_WORDS]
        return done is not None and any(verb[0] in done[0] for verb in verbs)
    verb = next(iter(goal.news), "")
    forms = [word for word in claim.words if root(word) == verb and word not in goal.words]
    return any(not _cues.UNDER_WAY.search(word) for word in forms)
