"""Cuts a message into the sentences and clauses that may be the user's own words."""

import re
from itertools import pairwise

from ctxmode.lazy import regex
from ctxmode.understand.pins.model import QUOTED

_WHOLE = 1500  # of a longer message, only the two ends are read
_END = 300
_CLAUSES = 48
_LONGEST_SENTENCE = 500
_PASTED = regex(r'```.*?(?:```|\Z)|""".*?(?:"""|\Z)|<(\w{1,20})>.*?</\1>|^(?:>|\t| {4})[^\n]*', re.S | re.M)
_MARKUP = regex(r'[`"<>\t]')  # far quicker to rule out than _PASTED
_SENTENCE_END = regex(
    r"[.!?。！？\n](?:(?<!\.)[!?。！？\n]*|(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.)(?<!\bMrs\.)(?<!\b[Nn]o\.)\.*(?!\S))"
)
_CLAUSE_END = regex(  # each pattern opens with one set of characters, which is the quickest to search for
    r"[，；;,:：\s](?:(?:(?<=[，；;])|(?<=[,:：])(?!(?<=\d.)\d|//))(?! ?not \w+\W*$|别叫|不要叫|而?是 ?[0-9A-Za-z])\s*"
    r"|(?<=\s)(?:[-–—]+\s|(?<=[一-鿿]\s)\s*(?=[一-鿿])|(?=(?:and|but|so) (?:[Ii]|my|please|what|how|can|could)\b)))"
)
_BULLET = regex(r"\s*(?:[-*•]\s+|\d{1,2}[、)）]\s*)?")


def is_long(text: str) -> bool:
    """Whether a message is so long that most of it was probably pasted."""
    return len(text) > _WHOLE


def sentences(text: str) -> list[list[str]]:
    """Each sentence as clauses that join to give it word for word. Code and block quotes are left out."""
    text = _ends(text) if is_long(text) else text
    if _MARKUP.search(text) or "    " in text:
        text = _PASTED.sub("\n", text)
    masked = QUOTED.sub(lambda quote: "_" * len(quote[0]), text)
    found, start, room = [], 0, _CLAUSES
    for end in [*map(re.Match.end, _SENTENCE_END.finditer(masked)), len(text)]:
        if start == end:
            continue
        start = bullet.end() if (bullet := _BULLET.match(masked, start, end)) else start
        if 0 < end - start <= _LONGEST_SENTENCE and room > 0:
            cuts = [start, *map(re.Match.end, _CLAUSE_END.finditer(masked, start, end)), end]
            clauses = [text[a:b] for a, b in pairwise(cuts) if text[a:b].strip()]
            room -= len(clauses)
            if clauses and room >= 0:
                found.append(clauses)
        start = end
    return found


def _ends(text: str) -> str:
    """The first and last lines, where they are short enough to have been typed around something pasted."""
    text = text.strip()
    if not is_long(text):
        return text
    first, opened, _ = text[:_END].partition("\n")
    _, closed, last = text[-_END:].rpartition("\n")
    return f"{first if opened else ''}\n{last if closed else ''}"


def tidy(text: str) -> str:
    """Without the space and punctuation that joined it to its neighbours."""
    return text.strip().rstrip(",;:，；：.。-–— ")
