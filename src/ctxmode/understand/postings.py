"""Which texts have a key. The answer is the same whether the texts have been filed yet or not."""

import math
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ctxmode.language.keys import holding, keys_in

_NONE = array("I")  # unlike a list, an array is copied without touching each item, and the collector skips it


def rarity(holders: int, texts: int) -> float:
    """What a match on a key is worth: its inverse document frequency."""
    return math.log(1 + (texts - holders + 0.5) / (holders + 0.5))


class Postings:
    """`spaced` texts, numbered from 0. New ones are scanned until `file` puts them into an inverted index."""

    def __init__(self) -> None:
        self._filed: defaultdict[str, array[int]] = defaultdict(_NONE.__copy__)
        self._size = 0  # of what is filed
        self._unfiled: list[str] = []

    def add(self, texts: Iterable[str]) -> None:
        self._unfiled += texts

    def file(self, most: int) -> None:
        """File up to this many texts, oldest first."""
        filed = self._filed
        for number, text in enumerate(self._unfiled[:most], self._size):
            for key in keys_in(text):
                filed[key].append(number)
            self._size += 1
        del self._unfiled[:most]

    def remove_last(self, text: str) -> None:
        """Undo the adding of the newest text, which is given again because filed texts are not kept."""
        if self._unfiled:
            self._unfiled.pop()
            return
        self._size -= 1
        for key in keys_in(text):
            self._filed[key].pop()
            if not self._filed[key]:
                del self._filed[key]

    def holders(self, key: str, start: int, stop: int) -> Sequence[int]:
        """The texts from `start` to before `stop` that have the key, in order."""
        filed = self._filed.get(key, _NONE)
        found = filed[bisect_left(filed, start) : bisect_left(filed, stop)]
        if stop > self._size:
            first = max(start, self._size)
            found.extend(first + at for at in holding(key, self._unfiled[first - self._size : stop - self._size]))
        return found
