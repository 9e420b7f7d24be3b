"""Reads goals, identity, identifiers and constraints from what a user says, and how long each lasts."""

from ctxmode.understand.pins.goals import finishes
from ctxmode.understand.pins.holdings import displaces
from ctxmode.understand.pins.identity import asks_to_forget, matter_to_forget
from ctxmode.understand.pins.lifetimes import moves_on, starts_work
from ctxmode.understand.pins.reader import read
from ctxmode.understand.pins.records import (
    GOAL,
    IDENTIFIER,
    QUOTE_STRENGTH,
    QUOTES,
    Before,
    Found,
    Held,
    Lifetime,
    Reading,
)

__all__ = [
    "GOAL",
    "IDENTIFIER",
    "QUOTES",
    "QUOTE_STRENGTH",
    "Before",
    "Found",
    "Held",
    "Lifetime",
    "Reading",
    "asks_to_forget",
    "displaces",
    "finishes",
    "matter_to_forget",
    "moves_on",
    "read",
    "starts_work",
]
