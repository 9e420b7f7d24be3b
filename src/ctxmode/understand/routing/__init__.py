"""Choosing the scene of each message."""

from ctxmode.understand.routing.records import MAIN, Card, Past, Route
from ctxmode.understand.routing.router import Router

__all__ = ["MAIN", "Card", "Past", "Route", "Router"]
