"""Reads goals, identity, identifiers and constraints from what a user says."""

from ctxmode.understand.pins.goals import finishes
from ctxmode.understand.pins.reader import read
from ctxmode.understand.pins.records import Found, Held, Reading

__all__ = ["Found", "Held", "Reading", "finishes", "read"]
