"""One name for each thing that the user calls by several."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ctxmode.errors import CtxmodeError
from ctxmode.text.words import plain
from ctxmode.understand.vectors import Vectors

_LONGEST = 2000  # characters of a text in which references are resolved
_KNOWN = 32  # the newest earlier texts that are searched
_SIMILAR, _MARGIN = 0.6, 0.1
_POINTER = re.compile(
    r"\b(?i:that|those|these|this) ([a-z]{3,20})\b|[那这這][个個款件台副双雙只部本条條家张張]([一-鿿]{2})"
)
_QUALITY_EN = (
    "black white grey gray red blue green yellow pink purple brown orange silver gold beige navy small large big "
    "wireless wired leather wooden cotton electric portable"
)
_QUALITY_ZH = r"(?:[深浅]?[黑白灰红蓝绿黄粉紫棕橙银金]色|无线|有线|蓝牙|真皮|木质|纯棉|电动|便携|[大小]号)的?"
_DESCRIBED = re.compile(
    rf"\b(?i:(?:{_QUALITY_EN.replace(' ', '|')}) ){{1,3}}([a-z]{{3,20}})\b|(?:{_QUALITY_ZH}){{1,3}}([一-鿿]{{2}})"
)


class Entities:
    """The application's table of canonical names and their aliases, extended by what was said before."""

    def __init__(self, aliases: Mapping[str, Sequence[str]] = {}, vectors: Vectors | None = None) -> None:
        self._vectors = vectors
        self._names: dict[str, str] = {}
        for name, others in aliases.items():
            if isinstance(others, str) or not all(isinstance(each, str) and each.strip() for each in (name, *others)):
                raise CtxmodeError('Give each entity a name and a list of aliases, none blank: {"name": ["alias"]}.')
            for alias in (name, *others):
                if self._names.setdefault(_folded(alias), name) != name:
                    raise CtxmodeError(f"The alias {alias!r} is given to two entities. Keep it for one of them.")
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole, longest_first))) if longest_first else None

    def canonical(self, text: str, known: Sequence[str] = ()) -> str:
        """The text with aliases as their canonical names.

        "Those headphones" becomes "blue headphones" if the earlier texts in `known`, or the table, describe exactly
        one such thing. Identifiers never merge by similarity.
        """
        if self._pattern:
            pieces: list[str] = []
            start = 0
            for match in self._pattern.finditer(_folded(text)):
                pieces += text[start : match.start()], self._names[match[0]]
                start = match.end()
            text = "".join(pieces) + text[start:]
        if len(text) > _LONGEST or not (known or self._names):
            return text
        return _POINTER.sub(lambda pointer: self._resolve(pointer, known), text)

    def _resolve(self, pointer: re.Match[str], known: Sequence[str]) -> str:
        noun = plain(pointer[1] or pointer[2])
        if _DESCRIBED.match(pointer.string, pointer.start(pointer.lastindex or 0)):
            return pointer[0]
        things = dict(thing for earlier in known[-_KNOWN:] for thing in _things(earlier[:_LONGEST]))
        names = {self.canonical(name) for name, head in things.values() if head == noun}
        ending = f" {noun}" if pointer[1] else noun
        names = names or {name for name in self._names.values() if plain(name).endswith(ending)}
        names = names or self._similar(noun, dict(things.values()))
        if len(names) != 1:
            return pointer[0]
        return f"the {names.pop()}" if pointer[1] else names.pop()

    def _similar(self, noun: str, heads: dict[str, str]) -> set[str]:
        """The things whose noun means nearly the same, by the embedder."""
        if not self._vectors or not heads:
            return set()
        cosines = {name: float(self._vectors.of(noun) @ self._vectors.of(head)) for name, head in heads.items()}
        best = max(cosines.values())
        return {name for name, cosine in cosines.items() if best >= _SIMILAR and cosine > best - _MARGIN}


@lru_cache(maxsize=1024)  # pins are searched again and again
def _things(text: str) -> list[tuple[str, tuple[str, str]]]:
    """What the text describes: each thing's plain form, with its name as typed and its noun."""
    return [
        (plain(thing[0]).replace("的", ""), (thing[0], plain(thing[1] or thing[2])))
        for thing in _DESCRIBED.finditer(text)
    ]


def _folded(text: str) -> str:
    """The plain form, character for character, so that a position in it is a position in the text."""
    folded = plain(text)
    if len(folded) == len(text):
        return folded
    forms = {char: form if len(form := plain(char)) == 1 else char for char in set(text)}
    return "".join(map(forms.__getitem__, text))


def _whole(alias: str) -> str:
    """A pattern for the alias that matches no part of a longer word or code."""
    before, after = (char.isascii() and char.isalnum() for char in (alias[0], alias[-1]))
    return r"(?<![a-z0-9])" * before + re.escape(alias) + r"(?![a-z0-9])" * after
