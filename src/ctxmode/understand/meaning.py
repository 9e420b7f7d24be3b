"""Closeness in meaning, on one scale for every embedding model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ctxmode.understand.vectors import Vectors

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BATCH = 64
_READ = 1_000  # characters of a text that are embedded
_KEPT = 4_096  # vectors, beyond those in use
_MARGIN = 0.1
# Models differ in the cosine that they give unrelated texts, so each query is first held against these.
_UNRELATED = (
    "The committee will meet again in due course.",
    "I suppose that is one way to put it.",
    "Granite is a coarse igneous rock.",
    "委员会将择期再次开会。",
    "花岗岩是一种火成岩。",
)


class Meanings:
    """Embeds each text once, in batches, and keeps a bounded number of vectors."""

    def __init__(self) -> None:
        self._rows: dict[str, NDArray[np.float32]] = {}

    def closeness(self, vectors: Vectors, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, from 0 where it is no closer to the query than an unrelated one, to 1."""
        import numpy

        wanted = [text[:_READ] for text in (*_UNRELATED, *texts)]
        rows = self._rows
        missing = sorted((text for text in dict.fromkeys(wanted) if text not in rows), key=len)
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            rows.update(zip(batch, vectors.many(batch), strict=True))
        if len(rows) > len(wanted) + _KEPT:
            self._rows = {text: rows[text] for text in wanted}
        cosines = numpy.array([rows[text] for text in wanted]) @ vectors.of(query[:_READ])
        floor = min(float(cosines[: len(_UNRELATED)].max()), 0.99)
        scaled = ((cosines[len(_UNRELATED) :] - floor) / (1 - floor) - _MARGIN) / (1 - _MARGIN)
        found: list[float] = scaled.clip(0, 1).tolist()
        return found
