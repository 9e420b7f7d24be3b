"""Words, clauses and identifiers, for matching only: what is sent or stored is never normalised."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, Literal

Language = Literal["en", "zh"]

_HAN = r"\u3400-\u9fff\U00020000-\U0003ffff"
_HAS_HAN = re.compile(f"[{_HAN}]")
_WORD = re.compile(rf"[{_HAN}]{{1,200}}|[^\W_{_HAN}]{{1,64}}")
_CLAUSE = re.compile(
    r"(?:[^,.;!?，。；！？\n]|(?<=[0-9A-Za-z])\.(?=[0-9A-Za-z])|(?<=\d),(?=\d)){1,400}[,.;!?，。；！？]{0,8}"
)
_CODE = re.compile(r"[0-9A-Za-z０-９Ａ-Ｚａ-ｚ](?:[0-9A-Za-z０-９Ａ-Ｚａ-ｚ_]|[-./@](?=[0-9A-Za-z０-９])){3,127}")
_CODE_MARK = re.compile(r"[\d@]")
_CACHED_LENGTH = 2000


@cache
def _chinese() -> tuple[Any, Any]:
    """The converter and the segmenter, whose dictionaries load on the first Chinese text."""
    import opencc
    import rjieba

    return opencc.OpenCC("t2s").convert, rjieba.cut


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The English stem of a lower-case word."""
    import Stemmer

    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # a stemmer cannot be shared between threads


def plain(text: str) -> str:
    """Lower case, with full-width forms and traditional characters as their plain ones."""
    if text.isascii():
        return text.lower()
    return _remembered_plain(text) if len(text) <= _CACHED_LENGTH else _plain(text)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _chinese()[0](text.replace("\0", " ")) if _HAS_HAN.search(text) else text


_remembered_plain = lru_cache(maxsize=2048)(_plain)  # pins are compared on every turn


def terms(text: str) -> tuple[str, ...]:
    """The text's words in order, as English stems and Chinese words in plain form."""
    return _remembered_terms(text) if len(text) <= _CACHED_LENGTH else _terms(text)


def _terms(text: str) -> tuple[str, ...]:
    runs = _WORD.findall(plain(text))
    if text.isascii():
        return tuple(map(stem, runs))
    return tuple(word for run in runs for word in (_chinese()[1](run) if _HAS_HAN.match(run) else (stem(run),)))


_remembered_terms = lru_cache(maxsize=512)(_terms)  # several steps of one turn read the same text


def clauses(text: str) -> list[str]:
    """The text cut at punctuation, word for word. Numbers and addresses stay whole."""
    return [clause for match in _CLAUSE.findall(text) if (clause := match.strip())]


def identifiers(text: str) -> list[str]:
    """Order numbers, codes, dates and addresses, each once: runs of four or more characters with a digit or an @."""
    return [code for code in dict.fromkeys(_CODE.findall(text)) if _CODE_MARK.search(code)]


def language(text: str) -> Language | None:
    """The language that most of the text is in, or None where it has too few letters to tell."""
    sample = text[:200]
    han = 0 if sample.isascii() else len(_HAS_HAN.findall(sample))
    latin = sum(word.isalpha() and word.isascii() for word in sample.split())
    if han > latin:
        return "zh"
    return "en" if latin >= 2 else None
