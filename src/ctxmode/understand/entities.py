"""One name for each thing that the user calls by several."""

from collections.abc import Mapping, Sequence

from ctxmode.understand.vectors import Vectors


class Entities:
    """The application's table of canonical names and their aliases."""

    def __init__(self, aliases: Mapping[str, Sequence[str]] = {}, vectors: Vectors | None = None) -> None:
        self._names = {alias: name for name, others in aliases.items() for alias in others}

    def canonical(self, text: str, known: Sequence[str] = ()) -> str:
        """The text with aliases as their canonical names."""
        for alias, name in self._names.items():
            text = text if name in text else text.replace(alias, name)
        return text
