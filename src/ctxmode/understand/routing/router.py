"""The routing decision."""

import re
from collections.abc import Sequence

from ctxmode.text.words import terms
from ctxmode.understand.routing.records import MAIN, Card, Past, Route, Thread
from ctxmode.understand.vectors import Vectors


class Router:
    """Chooses a scene for each message. Deterministic and thread-safe; it keeps nothing of any session."""

    def __init__(self, cards: Sequence[Card], vectors: Vectors | None = None) -> None:
        self._words = {c.name: set(terms(" ".join((c.description, *c.examples, *c.keywords)))) for c in cards}
        self._instances = {card.name: re.compile(card.instance) for card in cards if card.instance}

    def route(self, text: str, recent: Sequence[Past], active: Thread | None, opened: Sequence[Thread]) -> Route:
        """Where ``text`` belongs."""
        words = set(terms(text[:1000]))
        scores = {name: float(len(words & known)) for name, known in self._words.items()}
        current = active[0] if active else MAIN
        scores[current] = scores.get(current, 0) + (0.5 if current == MAIN else 1.5)
        scene = max(scores, key=scores.__getitem__)
        return Route(scene, self.instance(scene, text, opened), 0.7, "its words match the scene")

    def instance(self, scene: str, text: str, opened: Sequence[Thread]) -> str | None:
        """The instance that ``text`` names, or else the scene's latest."""
        if scene in self._instances and (match := self._instances[scene].search(text[:1000])):
            return match[min(1, match.re.groups)]
        return next((instance for name, instance in reversed(opened) if name == scene), None)
