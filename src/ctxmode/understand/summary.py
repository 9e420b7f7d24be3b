"""The summary that needs no model: the speakers' own words, most valuable first."""

from collections.abc import Sequence

import msgspec

from ctxmode.text.tokens import Count
from ctxmode.understand.passage import Passage


class Line(msgspec.Struct, frozen=True, array_like=True):
    """One line of a summary. It is stored, so its fields are a promise."""

    section: str
    text: str
    tokens: int
    seq: int
    weight: float


def summary_limit(room: int) -> int:
    """The most that a summary may take, when ``room`` tokens are free for it and the kept turns."""
    return max(0, room // 2)


def summarize(
    previous: Sequence[Line], folded: Sequence[Passage], limit: int, count: Count, pinned: Sequence[str] = ()
) -> tuple[Line, ...]:
    """The lines that fit ``limit``, at their tokens plus one each, most valuable first."""
    said = [(" ".join(each.text.split()), each.seq) for each in folded if each.role == "user"]
    lines = [*previous, *(Line("facts", text, count(text), seq, 1.0) for text, seq in said if text not in pinned)]
    kept = []
    for line in sorted(lines, key=lambda line: (-line.weight, -line.seq)):
        if line.tokens < limit:
            kept.append(line)
            limit -= line.tokens + 1
    return tuple(kept)
