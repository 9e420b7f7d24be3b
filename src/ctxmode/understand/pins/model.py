"""A linear model that tells what a stretch of a message is. `training/train.py` makes its weights."""

import re
from functools import cache
from itertools import pairwise
from math import exp, sqrt
from pathlib import Path

import msgspec

from ctxmode.text.words import terms
from ctxmode.understand.pins.vocabulary import kinds

WEIGHTS = Path(__file__).with_name("weights.json")
QUOTED = re.compile(
    r""""[^"]{1,400}"|“[^”]{1,400}”|「[^」]{1,400}」|‘[^’]{1,400}’|`[^`]{1,400}`|(?<!\w)'[^']{1,400}'(?!\w)"""
)
_WHEN = re.compile(r"(?i)\bwhen(?='s| (?:is|are|was|were|do|does|did|will|can|should|would|to)\b)|什么时候")  # it asks
_PERSONS = frozenset(("i", "my", "me", "you", "it", "我", "你"))
_OPENERS = frozenset(
    ("and", "but", "so", "also", "oh", "ok", "btw", "hey", "well", "just", "另外", "还有", "那", "但是")
)


class Weights(msgspec.Struct, frozen=True):
    """One whole number for each feature and label, in units of 1 / `scale`."""

    labels: tuple[str, ...]
    scale: int
    bias: tuple[int, ...]
    rows: dict[str, tuple[int, ...]]


@cache
def _weights() -> Weights:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=Weights)


def features(text: str) -> set[str]:
    """Words, their kinds, pairs of each, and Chinese characters. What is quoted counts as one word."""
    words = [word if word.isalpha() else "0" for word in terms(_WHEN.sub("what", QUOTED.sub(" qq ", text)))]
    parts = list(map(kinds().get, words, words))
    cues = [part for part in parts if part[0] == "@" or part in _PERSONS]
    # How a clause opens decides what its cues mean: "never…" is a rule, "the bus never…" is not.
    lead = next((part for part in parts if part not in _OPENERS), "")
    found = {
        *words,
        *parts,
        *map(" ".join, pairwise(["^", *words, "$"])),
        *map(" ".join, pairwise(["^", *parts, "$"])),
        *map("+".join, pairwise(["^", *cues, "$"])),
        *[f"{lead}>{cue}" for cue in cues],
        f"{lead}>",
    }
    if not text.isascii():
        found.update("".join([word for word in words if not word.isascii()]))
    if text.endswith(("?", "？", ":", "：")):
        found.add("?" if text[-1] in "?？" else ":")
    return found


def classify(text: str) -> dict[str, float]:
    """The probability of each label."""
    weights, present = _weights(), features(text)
    sums = map(sum, zip(*filter(None, map(weights.rows.get, present)), (0,) * len(weights.bias), strict=True))
    norm, scale = sqrt(len(present)), weights.scale
    odds = [exp((total / norm + bias) / scale) for total, bias in zip(sums, weights.bias, strict=True)]
    return dict(zip(weights.labels, map((1 / sum(odds)).__mul__, odds), strict=True))
