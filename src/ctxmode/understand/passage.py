"""One message as plain text: what summary and recall read."""

from typing import Protocol

from msgspec import Struct


class Outline(Protocol):
    """What is known of a message without its text, beside its size."""

    @property
    def seq(self) -> int: ...

    @property
    def role(self) -> str: ...

    @property
    def at(self) -> float: ...


class Passage(Struct, frozen=True, order=True, gc=False):
    """``seq`` grows with time but has gaps; ``at`` is in epoch seconds, and 0 where it is unknown."""

    seq: int
    role: str  # user, assistant or tool
    text: str
    tokens: int
    speaker: str | None = None
    at: float = 0.0
    after_gap: bool = False  # in a quotation: the message before it is left out
