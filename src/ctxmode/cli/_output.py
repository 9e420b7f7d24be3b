"""Printing for people and for scripts. Nothing printed here can steer a terminal."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeVar

from ctxmode.explain import printable

Item = TypeVar("Item")
_NUMBER = re.compile(r"[$]?[\d,.]+[%x]?|-|")
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "") -> None:
    print(printable(text))


def tell(text: str) -> None:
    """A remark for the person at the terminal, kept out of the command's output."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def print_json(data: object, *, indent: int | None = 2) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    print(_UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def width(text: str) -> int:
    """The columns that a terminal gives a text: two for a Chinese character, none for a combining mark."""
    if text.isascii():
        return len(text)
    seen = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in seen)


def clip(text: str, columns: int) -> str:
    """A text on one line of at most this many columns."""
    line = printable(" ".join(text[: 8 * columns].split()))
    if width(line) <= columns and len(text) <= 8 * columns:
        return line
    line = line[:columns]
    while line and width(line) >= columns:
        line = line[:-1]
    return line + "…"


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows in columns, the first being the heading. A column of numbers is set to the right."""
    cells = [[printable(" ".join(str(cell).split())) for cell in row] for row in rows]
    columns = []
    for column in zip(*cells, strict=True):
        size, right = max(map(width, column)), any(column[1:]) and all(map(_NUMBER.fullmatch, column[1:]))
        gaps = (" " * (size - width(cell)) for cell in column)
        columns.append([gap + cell if right else cell + gap for cell, gap in zip(column, gaps, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def progress(items: Iterable[Item], unit: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a progress bar on stderr if that is a terminal and the work takes a while."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, unit=f" {unit}", total=total, leave=False, delay=0.3)
