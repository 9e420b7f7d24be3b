"""Reads goals, identity, identifiers and constraints from what a user says."""

from ctxmode.understand.pins.goals import finishes
from ctxmode.understand.pins.reader import read
from ctxmode.understand.pins.records import GOAL, IDENTIFIER, Found, Held, Reading

__all__ = ["GOAL", "IDENTIFIER", "Found", "Held", "Reading", "finishes", "read"]
