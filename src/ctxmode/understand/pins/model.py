"""A linear model that tells what a stretch of a message is. `training/train.py` makes its weights."""

import re
from collections.abc import Sequence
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
    """Words, their kinds, neighbouring pairs of each, and Chinese characters. What is quoted counts as one word."""
    words = ["0" if word[0].isdigit() else word for word in terms(QUOTED.sub(" quoted ", text))]
    kind = kinds().get
    parts = [f"@{part}" if (part := kind(word)) else word for word in words]
    found = {*words, *parts}
    found.update(map(" ".join, pairwise(["^", *words, "$"])), map(" ".join, pairwise(["^", *parts, "$"])))
    found.update(
        map("+".join, pairwise([part for part in parts if part[0] == "@" or part in ("i", "you", "我", "你")]))
    )
    if not text.isascii():
        found.update("".join([word for word in words if not word.isascii()]))
    if text.endswith(("?", "？", ":", "：")):
        found.add("?" if text[-1] in "?？" else ":")
    return found


def classify(text: str) -> dict[str, float]:
    """The probability of each label."""
    weights, present = _weights(), features(text)
    rows: Sequence[tuple[int, ...]] = [*filter(None, map(weights.rows.get, present))] or [(0,) * len(weights.bias)]
    norm, scale = sqrt(len(present)), weights.scale
    odds = [exp((sum(column) / norm + bias) / scale) for bias, *column in zip(weights.bias, *rows, strict=True)]
    total = sum(odds)
    return {label: odd / total for label, odd in zip(weights.labels, odds, strict=True)}
