"""``session.sync`` without reading the old replies in a history, which is most of what a long one costs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from ctxmode.api import inputs
from ctxmode.api.session import Session
from ctxmode.api.turn import Turn
from ctxmode.core import actions
from ctxmode.core.events import Prepared
from ctxmode.core.messages import checked, text_of
from ctxmode.core.step import Step
from ctxmode.formats import read_input

_WHOLE = 3  # the newest exchanges, which are always read


class Dialect(NamedTuple):
    """How a caller keeps its history. ``answers`` is true only of entries that hold no question and no prompt."""

    read: Callable[[Sequence[Any]], list[dict[str, Any]]]
    answers: Callable[[Any], bool]


def fields_of(entry: Any) -> dict[str, Any]:
    """A dict, or the fields of an SDK's object, without the cost of converting it."""
    return entry if isinstance(entry, dict) else getattr(entry, "__dict__", {})


def _answers(entry: Any) -> bool:
    fields = fields_of(entry)
    if (role := fields.get("role")) is None:
        return str(fields.get("type")).endswith(("_call", "_call_output", "reasoning"))
    if role == "user" and type(blocks := fields.get("content")) is list and blocks:
        return all(type(block) is dict and block.get("type") == "tool_result" for block in blocks)
    return role in ("assistant", "tool")


WIRE = Dialect(read_input, _answers)


def sync(session: Session, history: Sequence[Any], dialect: Dialect, options: inputs.Options) -> Turn:
    """The turn that ``session.sync`` gives for the whole history.

    Exchanges are matched by their questions, so where the log has the same questions, its replies stand anyway.
    """
    asking = (index for index in reversed(range(len(history))) if not dialect.answers(history[index]))
    cut = next(islice(asking, _WHOLE - 1, None), 0)
    old = dialect.read(list(filterfalse(dialect.answers, history[:cut])))
    skimmed = [each if type(each.get("content")) is str else checked(each) for each in old if each["role"] == "user"]
    if skimmed:  # they are only compared, never stored, so a text needs no check
        prompts = [each for each in old if each["role"] not in ("user", "assistant", "tool")]
        newest, ask = inputs.read_request([*prompts, *dialect.read(history[cut:])], options)
        questions = [*map(text_of, skimmed), *(text_of(each) for each in newest if each["role"] == "user")]

        def decide(step: Step, _: str) -> Prepared:
            archive = step.archive()
            with archive.lock:
                logged = archive.questions
                goes_on = len(logged) > len(skimmed) and logged[0] != logged[1]  # the same twice could be a window
                if not (goes_on and logged == questions[: len(logged)]):
                    raise actions.Unrelated
            return actions.sync(step, skimmed + newest, ask)

        with suppress(actions.Unrelated):
            return session.take_turn(decide, ask.id)
    return session.sync(dialect.read(history), **options)
