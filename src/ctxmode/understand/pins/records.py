"""What goes into and comes out of a reading."""

from typing import Literal, NamedTuple, Protocol

GOAL = "goal"
IDENTIFIER = "id-"  # how the key of an order number or the like begins


class Held(Protocol):
    """A pin that the user made earlier and that applies to this scene."""

    @property
    def key(self) -> str: ...
    @property
    def slot(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def strength(self) -> float: ...


class Found(NamedTuple):
    """A pin to make. With a held pin's key it replaces that pin. The weakest go first when room is short."""

    slot: Literal["identity", "goal", "constraints"]
    key: str
    text: str
    session_wide: bool
    strength: float


class Reading(NamedTuple):
    """What one message changes: new pins, the keys of pins taken back, and sentences too close to call."""

    found: tuple[Found, ...] = ()
    withdrawn: tuple[str, ...] = ()
    unsure: tuple[str, ...] = ()
