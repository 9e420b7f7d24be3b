"""What a line of the summary says, in the form in which lines are compared."""

from array import array
from itertools import compress, pairwise

from msgspec import Struct

from ctxmode.language.analysis import Part
from ctxmode.language.caching import remembered
from ctxmode.language.layout import LITERAL, NAME
from ctxmode.language.lexicon import nameless, news

WORD = 10  # what a word is worth
_NAMED = 20  # a name or a number
_IDLE = 3  # a Chinese word that names nothing
_PAIR = 3  # a pairing of words
_EXACT = 80  # an exact string, which no reader could guess
_NONE: frozenset[str] = frozenset()  # shared, since even an empty set takes 200 bytes


class Content(Struct, frozen=True, gc=False):
    """Every fold compares all lines anew. So their words and pairs of words are kept as hashes, in one small array."""

    marks: "array[int]"
    worth: bytes  # of each mark
    topic: frozenset[str]
    numbers: frozenset[str]
    codes: frozenset[str]
    corrects: bool
    spelling: str

    def worth_of(self, marks: set[int]) -> int:
        """What those of its marks that are among these are worth."""
        return sum(compress(self.worth, map(marks.__contains__, self.marks)))


@remembered(megabytes=16, per_character=16)
def content_of(text: str) -> Content:
    part = Part(text)
    said = part.news
    numbers = frozenset([word for word in said if not word.isalpha()]) or _NONE
    topic = frozenset(said) - numbers
    worth: dict[object, int] = dict.fromkeys(said, WORD)
    worth |= dict.fromkeys(topic & nameless(part.plain), _IDLE)
    worth |= dict.fromkeys(numbers | topic.intersection(news(" ".join(NAME.findall(text)))), _NAMED)
    worth |= dict.fromkeys(pairwise(said), _PAIR)
    if LITERAL.search(text):
        worth[(text,)] = _EXACT
    return Content(
        marks=array("q", map(hash, worth)),
        worth=bytes(worth.values()),
        topic=topic,
        numbers=numbers,
        codes=frozenset(part.references) or _NONE,
        corrects=part.corrects,
        spelling=f" {' '.join(part.words)} ",
    )
