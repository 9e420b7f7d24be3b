"""Long texts, such as images, are stored once in a log: in the first record that has them.

Any later record or snapshot has an empty string in their place, and a link to that first one.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

LONG = 16 * 1024  # characters
_MANY = 32  # items, from which a list is quicker to rule out than to look through
_NESTED = (dict, list, tuple)

Path = tuple[str | int, ...]
"""The keys and indexes that lead to a value in JSON data."""


class Place(NamedTuple):
    """Where a text is written out."""

    seq: int
    path: Path


class Link(NamedTuple):
    """The text at ``path`` was left out, because it stands at ``place``."""

    path: Path
    place: Place


class Texts:
    """The long texts of one log that this process has met. It holds one copy of each."""

    def __init__(self) -> None:
        self.places: dict[str, Place] = {}
        self.at: dict[Place, str] = {}
        self.size = 0  # bytes
        self.media = 0  # the part of ``size`` that is not prose, and so is never searched

    def add(self, text: str, place: Place) -> str:
        """Returns the copy to keep."""
        first = self.places.setdefault(text, place)
        if first not in self.at:
            size = sys.getsizeof(text)
            self.size += size
            self.media += size if text.isascii() and " " not in text else 0
        return self.at.setdefault(first, text)


def may_hold_long(json: bytes) -> bool:
    """False where the JSON surely has no long text: inside one, a quote after a comma would be escaped."""
    half = LONG // 2
    return len(json) >= LONG and any(json.find(b',"', at, at + half) < 0 for at in range(0, len(json) - half, half))


def replace_long(data: Any, change: Callable[[str, Path], str], path: Path = ()) -> Any:
    """JSON data with ``change(text, path)`` in place of each long text. What was given is not changed."""
    if isinstance(data, str):
        return change(data, path) if len(data) >= LONG else data
    if isinstance(data, dict):
        changed: Any = dict(data)
        items: Any = data.items()
    elif isinstance(data, list | tuple) and (len(data) < _MANY or may_hold_long(msgspec.json.encode(data))):
        changed = list(data)
        items = enumerate(data)
    else:
        return data
    for step, value in items:
        if type(value) in _NESTED or (type(value) is str and len(value) >= LONG):
            changed[step] = replace_long(value, change, (*path, step))
    return changed


def value_at(data: Any, path: Path) -> Any:
    for step in path:
        data = data[step]
    return data
