"""How a long message is laid out: its sections, its code and tables, and its numbered items."""

from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from ctxmode.language.caching import remembered
from ctxmode.language.packs import Cues, table
from ctxmode.language.sentences import Range, sentence_ranges
from ctxmode.lazy import regex

NAME = regex(r"(?<=[\w,] )[A-Z][a-z]+")  # a capital where no sentence starts
LITERAL = regex(r"""(?<![A-Za-z\d])['"`‘“「][^\s'"`’”」]{1,30}['"`’”」]""")  # an exact string, such as a prefix
NUMBERING = regex(r"\d\d?[.)、]")
GESTURE = regex(r"\*[^*\n]{1,16}\*(?:\W*$| (?=[A-Z\"“]))")  # *nods*

_SHORTEST = 120  # bytes; a shorter line, such as a heading, goes with the next
_LONGEST = 700  # characters; a longer line is cut between sentences
_CODE_LINES = 600  # bytes of code or of a table in one section
_PROSE = 300  # bytes from which a reply may be a piece of writing
_BLOCK = regex(r"(?ms)^[ \t]*(`{3,}|~{3,})[^\n`]*\n.*?(?:^[ \t]*\1[ \t\r]*$|\Z)|(?:^\|[^\n]*(?:\n|\Z)){3,}")
_SYMBOL = regex(r"(?a)[A-Za-z][A-Za-z\d]{0,40}(?:_\w+|(?<=[a-z])[A-Z][a-z]\w*|(?=\(\)))")
_SYMBOL_SIGN = regex(r"[_(A-Z](?<![^a-z][A-Z])")  # far quicker to rule out than _SYMBOL
_BULLETS = regex(r"(?m)^[ \t]*[-*•] ")
_DEFINED = regex(
    r"\b(?:def|class|function|fn|func|interface|struct|(?i:create (?:table|view))) +([A-Za-z_]\w{2,})"
    r"|\b(?:const|let) +(\w{3,}) *= *(?:async *)?(?:\([^()\n]*\) *=>|function)"
)
_cues = Cues("recall")


class Shape(Enum):
    """What a reply may hold that is worth having whole."""

    CODE = "code"
    TABLE = "table"
    LETTER = "letter"
    LIST = "list"
    NUMBERED = "numbered"
    PROSE = "prose"


class Section(NamedTuple):
    """Where a paragraph or a few lines are. `block` is the code or table that they are part of, or else the same."""

    lines: Range
    block: Range


@remembered(megabytes=8, per_character=4)
def sections(text: str) -> list[Section]:
    """The text in sections of about a paragraph, in order."""
    found: list[Section] = []
    done = 0
    for block in [*blocks(text), (len(text), len(text))]:
        found += (Section(each, each) for each in _gathered(text, done, block[0], _SHORTEST))
        found += (Section(each, block) for each in _gathered(text, *block, _CODE_LINES))
        done = block[1]
    return found


def blocks(text: str) -> list[Range]:
    """Where the fenced code and the tables are."""
    if "```" not in text and "~~~" not in text and "\n|" not in text:
        return []
    return [(block.start(), block.start() + len(block[0].rstrip())) for block in _BLOCK.finditer(text)]


def _gathered(text: str, start: int, end: int, least: int) -> list[Range]:
    """Lines, or the sentences of a long one, joined until they have `least` bytes."""
    found: list[Range] = []
    opening = None
    size = 0
    for first, last in _pieces(text, start, end):
        opening = first if opening is None else opening
        size += last - first if text.isascii() else len(text[first:last].encode(errors="replace"))
        if size >= least:
            found.append((opening, last))
            opening = None
            size = 0
    return found if opening is None else [*found, (opening, last)]


def _pieces(text: str, start: int, end: int) -> Iterator[Range]:
    for line in text[start:end].split("\n"):
        if len(line) > _LONGEST:
            yield from ((start + first, start + last) for first, last in sentence_ranges(line))
        elif line and not line.isspace():
            yield start, start + len(line)
        start += len(line) + 1


def has_shape(text: str, shape: Shape) -> bool:
    if shape is Shape.CODE:
        return "```" in text or "~~~" in text
    if shape is Shape.TABLE:
        return text.count("\n|") > 1
    if shape is Shape.LETTER:
        return bool(_cues.SALUTATION.search(text, 0, _PROSE))
    if shape is Shape.NUMBERED:
        return text.count("\n") > 0 and len(items(text)) > 1
    if shape is Shape.LIST:
        return text.count("\n") > 1 and (len(items(text)) > 1 or len(_BULLETS.findall(text)) > 2)
    return len(text.encode(errors="replace")) >= _PROSE and "```" not in text


@remembered(megabytes=4, per_character=1)
def defined_names(text: str) -> list[str]:
    """The functions, classes and tables that a text's fenced code defines, each once."""
    found = (name for block in blocks(text) for names in _DEFINED.findall(text, *block) for name in names)
    return [name for name in dict.fromkeys(found) if name and not name.startswith("__")]


def symbols(text: str) -> list[str]:
    """The names from a program that a text mentions, such as parse_amount, getUser and run(), each once."""
    return list(dict.fromkeys(_SYMBOL.findall(text))) if _SYMBOL_SIGN.search(text, 1) else []


def items(text: str) -> list[tuple[int, Range]]:
    """The numbered or lettered items, each with its number. Those that are called options hide the steps in them."""
    marks = sorted(_cues.ITEM.finditer(text), key=lambda mark: mark.start())
    marks = [mark for mark in marks if mark["named"]] or marks
    numbers = {mark.start(): _number(mark["named"] or mark["label"]) for mark in marks}
    return [(numbers[start], (start, end)) for start, end in pairwise([*numbers, len(text)])]


def chosen_number(choice: str) -> int | None:
    """The item that a plain text chooses, as "option 2" does. "The last one" is 0."""
    pick = _cues.PICK.search(choice)
    return _number(next(filter(None, pick.groups()))) if pick else None


def item_in(offer: str, wanted: int) -> Range | None:
    """Where the item with a `chosen_number` is, if the offer has several."""
    offered = items(offer)
    if len(offered) < 2:
        return None
    return next((where for number, where in offered if number == (wanted or offered[-1][0])), None)


def _number(label: str) -> int:
    if label.isdecimal():
        return int(label)
    number: int = table("recall", "ORDINALS").get(label, "abcde".find(label.lower()) + 1)
    return number
