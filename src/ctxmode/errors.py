"""Every error that ctxmode raises. Messages name the cause and the fix, never conversation text or secrets."""

import shlex
import sys


class CtxmodeError(Exception):
    """The base of all ctxmode errors."""


class BudgetError(CtxmodeError):
    """The application's own parts (prompt, tools, pins, note) leave no room for the conversation."""


class StoreError(CtxmodeError):
    """The store could not be opened, reached or written."""


def missing_extra(feature: str, extra: str) -> CtxmodeError:
    """The error for a feature whose optional packages are not installed."""
    command = f'{shlex.quote(sys.executable or "python")} -m pip install ".[{extra}]"'  # a bare pip may be another's
    return CtxmodeError(f'{feature} needs the "{extra}" extra. In a ctxmode checkout, run: {command}')
