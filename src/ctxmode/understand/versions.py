"""What a recalled message must not come without: a newer version, a correction, an outcome or a choice."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ctxmode.language.analysis import analyse
from ctxmode.language.caching import remembered
from ctxmode.language.keys import keys_in, spaced
from ctxmode.language.layout import Section, chosen_number, defined_names, item_in
from ctxmode.language.words import DIGIT_OR_AT, plain
from ctxmode.understand.gist import commits
from ctxmode.understand.index import Corpus
from ctxmode.understand.passage import Passage
from ctxmode.understand.question import subject
from ctxmode.understand.ranking import WHOLE, Hit, Ranking

_READ = 8_000  # characters of a message that are compared
_ALIKE = 0.6  # the share of their keys that two versions have in common
_COMPARED = 8  # later messages, of the
_MATCHES = 100  # best matches
_AT_ONCE = 2  # messages within which any correction is taken to be of this one
_SOON = 16  # and within which one with a number is, if this has a number
_WORDS = 4  # beside a number, by which later corrections are found, in the
_LATEST = 1_000  # messages
_CORRECTION = 60  # tokens; a longer message has the words of a correction by chance
_REPORT = 60  # tokens of a reply that says what became of a request
_OFFERED = 6  # messages before a choice in which its options are looked for


def newest_version(ranking: Ranking, at: int) -> int:
    """The last message of the same speaker that says much the same, or defines the same names. It may be this one."""
    passages = ranking.passages
    role = passages[at].role
    if names := defined_names(passages[at].text):
        name = next((each for each in ranking.question.symbols if each in names), names[0])
        return definition(ranking, name, at) or at
    tokens = passages[at].tokens
    outlines = ranking.outlines
    sizes = ranking.corpus.sizes
    later = (each for each in ranking.best[:_MATCHES] if each > at and outlines[each].role == role)
    for each in sorted(islice((x for x in later if tokens / 3 <= sizes[x] <= 3 * tokens), _COMPARED)):
        if _alike(passages[at], passages[each]):
            at = each
    return at


def definition(ranking: Ranking, name: str, start: int = 0) -> int | None:
    """The last message whose code defines this name."""
    keys = sorted(keys_in(spaced(name)))
    holders = ranking.corpus.holders(max(keys, key=len), start) if keys else []
    texts = ((at, ranking.passages[at].text) for at in reversed(holders))
    return next((at for at, text in texts if name in text and name in defined_names(text)), None)


def _alike(earlier: Passage, later: Passage) -> bool:
    old = _keys(earlier.text[:_READ])
    new = _keys(later.text[:_READ])
    return len(old & new) >= max(_ALIKE * min(len(old), len(new)), 2)


@remembered(megabytes=4, per_character=20)
def _keys(text: str) -> set[str]:
    return keys_in(spaced(text))


def corrections(corpus: Corpus, at: int) -> Iterator[int]:
    """The user's messages that take something of this one back.

    Any correction right after it does. Of a number, so does one with another that comes soon, or shares a word with it.
    """
    text = corpus.passages[at].text
    nearby = range(at + 1, min(at + 1 + _SOON, len(corpus.outlines)))
    later = set(nearby[:_AT_ONCE])
    if DIGIT_OR_AT.search(text):
        later.update(nearby)
    if DIGIT_OR_AT.search(text) and corpus.outlines[at].role == "user":
        figures = " ".join(each.text for each in analyse(text).clauses if DIGIT_OR_AT.search(each.text))
        start = max(at + 1, len(corpus.outlines) - _LATEST)
        for key in [key for key in subject(figures) if key.isalpha()][:_WORDS]:
            later.update(corpus.holders(key, start)[-_SOON:])
    for near in sorted(later):
        if corpus.sizes[near] > _CORRECTION or corpus.outlines[near].role != "user":
            continue
        said = corpus.passages[near].text
        if (near <= at + _AT_ONCE or DIGIT_OR_AT.search(said)) and analyse(said).corrects:
            yield near


def outcome(passages: Sequence[Passage], at: int) -> int | None:
    """The reply that reports this request as dealt with. Without it, a model might act on the request again."""
    if passages[at].role != "user":
        return None
    replies = (near for near in range(at + 1, min(at + _OFFERED, len(passages))) if passages[near].role != "tool")
    reply = next(replies, None)
    return reply if reply and passages[reply].tokens <= _REPORT and commits(analyse(passages[reply].text)) else None


def chosen_option(passages: Sequence[Passage], at: int) -> Hit | None:
    """The item of an earlier reply that this message of the user's chooses."""
    if passages[at].role != "user" or passages[at].tokens > WHOLE:
        return None
    number = chosen_number(plain(passages[at].text))
    if number is None:
        return None
    for near in reversed(range(max(at - _OFFERED, 0), at)):
        if passages[near].role == "assistant" and (item := item_in(passages[near].text, number)):
            return Hit(0.0, near, Section(item, item))
    return None
