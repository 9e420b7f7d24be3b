"""Words and identifiers, for matching only: what is sent or stored is never normalised."""

import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

import Stemmer

from ctxmode.language.caching import remembered
from ctxmode.language.packs import LANGUAGES, listed_in, pack
from ctxmode.lazy import regex

Language = str  # the name of a pack's folder, such as "en"

_HAN = r"\u3400-\u9fff\U00020000-\U0003ffff"
_HAS_HAN = regex(f"[{_HAN}]")
_SCRIPTS = regex(rf"([{_HAN}]{{1,200}})|([^{_HAN}]+)")
_CODE = regex(r"[0-9A-Za-z０-９Ａ-Ｚａ-ｚ](?:[0-9A-Za-z０-９Ａ-Ｚａ-ｚ_]|[-./@](?=[0-9A-Za-z０-９])){3,127}")
DIGIT_OR_AT = regex(r"[\d@]")  # every identifier has one
_SHORT = 64  # characters. No longer word is stemmed, and no longer clause is cached.
_SAMPLE = 200  # characters that tell a text's language


class _Table(dict[int, str]):
    """A translation table that learns each character when it first comes."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._translate(chr(code)))


class _Stemmers(threading.local):
    """Threads cannot share one."""

    def __init__(self) -> None:
        self.english = Stemmer.Stemmer("english", 0)


def _plain_character(character: str) -> str:
    form = normalize("NFKC", character).lower().replace("’", "'")
    return _converter().convert(form) if _HAS_HAN.match(form) else form


def _aligned_character(character: str) -> str:
    form = _plain_character(character)
    return form if len(form) == 1 else character


def _word_character(character: str) -> str:
    return "".join(each if each.isalnum() else " " for each in _plain_character(character))


_STEMMERS = _Stemmers()
_PLAIN = _Table(_plain_character)
_ALIGNED = _Table(_aligned_character)
_IN_WORDS = _Table(_word_character)
_ASCII_IN_WORDS = "".join(map(_word_character, map(chr, range(128)))).encode() + bytes(range(128, 256))


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


@cache
def _unsimplified() -> re.Pattern[str]:
    common = list(map(chr, range(0x4E00, 0xA000)))
    forms = zip(common, _converter().convert("\n".join(common)).split("\n"), strict=True)
    traditional = "".join(each for each, simplified in forms if each != simplified)
    return re.compile(rf"[\x80-\u4dff{traditional}\ua000-\U0010ffff]")


@cache
def segmenter() -> Any:
    """rjieba, whose dictionary loads on the first Chinese text."""
    import rjieba

    return rjieba


def is_han(word: str) -> bool:
    """Whether the word starts with a Chinese character."""
    return "\u3400" <= word < "\ua000" or word >= "\U00020000"


def has_han(text: str) -> bool:
    return not text.isascii() and bool(_HAS_HAN.search(text))


def is_simplified(text: str) -> bool:
    """Whether it has only ASCII, and Chinese characters in their plain form."""
    return not _unsimplified().search(text)


@remembered(megabytes=16, per_character=2)
def stem(word: str) -> str:
    """The English stem of a lower-case word. A Chinese word is its own."""
    return word if len(word) > _SHORT or is_han(word) else str(_STEMMERS.english.stemWord(word))


def plain(text: str) -> str:
    """Lower case, with full-width forms and traditional characters as their plain ones."""
    return text.lower() if text.isascii() else _plain(text)


@remembered(megabytes=2, per_character=8)
def _plain(text: str) -> str:
    return normalize("NFC", text).translate(_PLAIN)


def aligned(text: str) -> str:
    """The plain form, character for character, so that a position in it is a position in the text."""
    return text.lower() if text.isascii() else text.translate(_ALIGNED)


def words(text: str) -> list[str]:
    """The words in order, in plain form."""
    spaced = text.encode(errors="replace").translate(_ASCII_IN_WORDS).decode()  # far quicker than str.translate
    if spaced.isascii():
        return spaced.split()
    found = []
    for run in spaced.replace("，", " ").replace("。", " ").replace("？", " ").split():
        if run.isascii():
            found.append(run)
        else:
            found += _remembered_cut(run) if len(run) <= _SHORT else _cut(run)
    return found


def _cut(run: str) -> list[str]:
    found: list[str] = []
    for chinese, other in _SCRIPTS.findall(normalize("NFC", run).translate(_IN_WORDS)):
        found += segmenter().cut(chinese) if chinese else other.split()
    return found


_remembered_cut = lru_cache(maxsize=4096)(_cut)  # routing, pins, recall and the summary all read the same clauses


@remembered(megabytes=4, per_character=40)
def terms(text: str) -> tuple[str, ...]:
    """The words in order, with English ones as stems."""
    return tuple(map(stem, words(text)))


def identifiers(text: str) -> list[str]:
    """Order numbers, codes, dates and addresses, each once: runs of four or more characters with a digit or an @."""
    likely = " ".join(filter(DIGIT_OR_AT.search, text.split()))  # far quicker to rule out than _CODE
    return [code for code in dict.fromkeys(_CODE.findall(likely)) if DIGIT_OR_AT.search(code)]


def language(text: str) -> Language | None:
    """The language that most of the text is in, or None where it has too few letters to tell."""
    sample = text[:_SAMPLE]
    amounts = {code: len(pack(code).WORD.compiled.findall(sample)) for code in LANGUAGES}
    most = max(amounts.values())
    likeliest = [code for code in LANGUAGES if amounts[code] == most >= pack(code).FEWEST_WORDS]
    if len(likeliest) < 2:
        return next(iter(likeliest), None)
    said = words(sample)  # languages that share a script differ in their grammar
    return max(likeliest, key=lambda code: sum(word in listed_in(code, "lexicon", "STOP") for word in said))
