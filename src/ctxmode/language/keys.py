"""The keys by which a text is found: the roots of its words, and Chinese characters alone and in pairs.

A text can be filed under `keys_in`, or scanned with `holding`. The two always agree, so a search finds the same with an
index as without one. Neither needs a dictionary.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import filterfalse
from operator import add
from zlib import crc32

from ctxmode.language.caching import remembered
from ctxmode.language.lexicon import STOP_WORDS, root
from ctxmode.language.packs import listed
from ctxmode.language.words import has_han, is_han, is_simplified, plain
from ctxmode.lazy import regex

_LONGEST = 64  # characters; a longer word is no key
_KEPT = 100_000  # words
_IN_WORDS = bytes(ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(128)) + bytes(range(128, 256))
_FOREIGN = regex(r"([^\x00-\x7f][^\x00-\x7f]*)")  # written so, its first character is searched for twice as fast
_OPENING = 32  # characters that show a text to be Chinese
_MARKS = "，。、：；！？（）《》“”—…·"
_LATIN = regex("([0-9A-Za-z][0-9A-Za-z]*)")
_BOUNDARY = regex(r"[^\w]|([\u3400-\u9fff\U00020000-\U0003ffff]+)")
_IRREGULAR: defaultdict[str, list[str]] = defaultdict(list)
for _form in sorted(pair.partition(":")[0] for pair in listed("lexicon", "IRREGULAR")):
    _IRREGULAR[root(_form)].append(_form)


def spaced(text: str) -> str:
    """The form in which a text is searched: plain, with a space on each side of every word or run of Chinese."""
    if not text.isascii():
        text = _spaced_chinese(text) or _spaced_foreign(text)
    return f" {text.encode(errors='replace').translate(_IN_WORDS).decode()} "


def _spaced_chinese(text: str) -> str:
    """Most Chinese is plain but for its punctuation, and is spaced three times as fast this way. Else nothing."""
    if not has_han(text[:_OPENING]):
        return ""
    for mark in _MARKS:
        text = text.replace(mark, " ")
    return " ".join(_LATIN.split(text)) if is_simplified(text) else ""


def _spaced_foreign(text: str) -> str:
    pieces = _FOREIGN.split(text)
    pieces[1::2] = map(_spaced_run, pieces[1::2])
    return "".join(pieces)


def _spaced_run(run: str) -> str:
    return _spaced_mark(run) if len(run) < 3 else _set_apart(run)


def _set_apart(run: str) -> str:
    return " ".join([piece or "" for piece in _BOUNDARY.split(plain(run))])


_spaced_mark = lru_cache(maxsize=4096)(_set_apart)


class _Keys(dict[str, str]):
    """The key of each word, worked out when it first comes. Looking one up costs no Python call."""

    def __missing__(self, word: str) -> str:
        if len(word) > _LONGEST:
            return ""
        if len(self) >= _KEPT:
            self.clear()
        key = "" if word in STOP_WORDS else root(word)
        return self.setdefault(word, key if not key or word.startswith(_beginnings(key)) else word)


key_of: Callable[[str], str] = _Keys().__getitem__
"""The key of a plain word that is not Chinese, or nothing if it has none."""


def _beginnings(key: str) -> tuple[str, ...]:
    """Every word with this key begins with one of these."""
    regular = key[:-1] if len(key) > 2 and key[-1] in "ei" else key
    return regular, *_IRREGULAR.get(key, ())


def pairs(run: str) -> list[str]:
    """Each two neighbouring characters."""
    return list(map(add, run, run[1:]))


def keys_in(text: str) -> set[str]:
    """All keys of a `spaced` text."""
    found = text.split()
    runs = set() if text.isascii() else set(filter(is_han, filterfalse(str.isascii, found)))
    keys = set(map(key_of, filterfalse(runs.__contains__, found) if runs else found))
    for run in runs:
        keys.update(run, pairs(run))
    keys.discard("")
    return keys


def checksum_of(key: str) -> int:
    """The form in which a key is stored."""
    return crc32(key.encode(errors="replace"))


@remembered(megabytes=4, per_character=2)
def checksums_in(text: str) -> "array[int]":
    """Those of all keys of any text."""
    return array("I", set(map(crc32, map(str.encode, keys_in(spaced(text))))))


def holding(key: str, texts: Sequence[str]) -> list[int]:
    """The positions of the `spaced` texts that have this key."""
    if is_han(key):
        return [at for at, text in enumerate(texts) if key in text]
    found: set[int] = set()
    for beginning in _beginnings(key):
        start = f" {beginning}"
        found.update([at for at, text in enumerate(texts) if beginning in text and _has(text, start, key)])
    return sorted(found)


def _has(text: str, start: str, key: str) -> bool:
    end = 0
    while (at := text.find(start, end)) >= 0:
        end = text.index(" ", at + 1)
        if key_of(text[at + 1 : end]) == key:
            return True
    return False


def misspellings(word: str) -> list[str]:
    """What a word may have been meant as: with two letters swapped, one left out, or one doubled."""
    places = range(1, len(word))
    swapped = [word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :] for at in places]
    shorter = [word[:at] + word[at + 1 :] for at in places]
    doubled = [word[:at] + word[at] + word[at:] for at in places]
    return swapped + shorter + doubled
