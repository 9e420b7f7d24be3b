"""From one message to the pins that it makes and ends."""

from collections.abc import Sequence

from ctxmode.text.words import clauses, identifiers
from ctxmode.understand.entities import Entities
from ctxmode.understand.pins.records import Found, Held, Reading


def read(text: str, held: Sequence[Held], asked: str, entities: Entities) -> Reading:
    """The pins that a user message makes, replaces and withdraws."""
    found = [
        Found("constraints", code, entities.canonical(clause), False, 0.7)
        for clause in clauses(text[:2000])
        for code in identifiers(clause)
    ]
    return Reading(tuple(found[:8]))
