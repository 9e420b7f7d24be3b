"""What goes into and comes out of a reading."""

from enum import StrEnum
from typing import NamedTuple, Protocol

GOAL = "goal"  # the key of the goal
PERSONA = "persona"  # the key of the part that the assistant plays, and how the keys of its rules begin
IDENTIFIER = "id-"  # how the key of an order number or the like begins
QUOTES = "quotes"  # the slot of what is only probably a rule
QUOTE_STRENGTH = 0.3


class Lifetime(StrEnum):
    """How long a pin holds, if nothing replaces or withdraws it. The values are stored."""

    USER = "user"  # it is about the person: who they are, what they need, how they like to be answered
    CONVERSATION = "conversation"  # it belongs to this conversation: a goal, a limit, an order number, a persona
    UNCLEAR = "unclear"  # in force while the work at hand goes on, and then quoted
    TASK = "task"  # in force while the work at hand goes on

    @property
    def is_brief(self) -> bool:
        """Whether it ends with the work at hand."""
        return self in (Lifetime.UNCLEAR, Lifetime.TASK)


class Held(Protocol):
    """A pin that this speaker made earlier and that applies to this scene."""

    @property
    def key(self) -> str: ...
    @property
    def slot(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def strength(self) -> float: ...
    @property
    def lifetime(self) -> Lifetime: ...


class Before(NamedTuple):
    """The exchange before a message: what the user said, and the reply."""

    question: str = ""
    reply: str = ""


class Found(NamedTuple):
    """A pin to make. With a held pin's key it replaces that pin. The weakest go first when room is short."""

    slot: str
    key: str
    text: str
    session_wide: bool
    strength: float
    lifetime: Lifetime = Lifetime.CONVERSATION


class Reading(NamedTuple):
    """What one message changes: new pins, the keys of pins taken back, and sentences too close to call."""

    found: tuple[Found, ...] = ()
    withdrawn: tuple[str, ...] = ()
    unsure: tuple[str, ...] = ()
