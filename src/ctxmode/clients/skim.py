"""``session.sync`` without reading the old replies in a history, which is most of what a long one costs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ctxmode.api import inputs
from ctxmode.api.session import Session
from ctxmode.api.turn import Turn
from ctxmode.core import actions
from ctxmode.core.events import Prepared
from ctxmode.core.messages import text_of
from ctxmode.core.step import Step
from ctxmode.formats import read_input

_WHOLE = 3  # the newest exchanges, which are always read


class Dialect(NamedTuple):
    """How a caller keeps its history. ``answers`` is true only of entries that hold no question and no prompt."""

    read: Callable[[Sequence[Any]], list[dict[str, Any]]]
    answers: Callable[[Any], bool]


def _answers(entry: Any) -> bool:
    fields = entry if type(entry) is dict else getattr(entry, "__dict__", {})
    if "role" not in fields:
        return str(fields.get("type")).endswith(("_call", "_call_output", "reasoning"))
    if fields["role"] == "user" and type(blocks := fields.get("content")) is list and blocks:
        return all(type(block) is dict and block.get("type") == "tool_result" for block in blocks)
    return fields["role"] in ("assistant", "tool")


WIRE = Dialect(read_input, _answers)


def sync(session: Session, history: Sequence[Any], dialect: Dialect, options: inputs.Options) -> Turn:
    """The turn that ``session.sync`` gives for the whole history.

    Exchanges are matched by their questions, so where the log has the same questions, its replies stand anyway.
    """
    asking = [index for index, entry in enumerate(history) if not dialect.answers(entry)]
    if len(asking) > _WHOLE:
        old = dialect.read([history[index] for index in asking[:-_WHOLE]])
        messages, ask = inputs.read_request([*old, *dialect.read(history[asking[-_WHOLE] :])], options)
        skimmed = sum(message["role"] == "user" for message in old)
        questions = [text_of(message) for message in messages if message["role"] == "user"]

        def decide(step: Step, _: str) -> Prepared:
            archive = step.archive()
            with archive.lock:
                logged = archive.questions
                goes_on = len(logged) > max(skimmed, 1) and logged[0] != logged[1]  # the same twice could be a window
                if not (goes_on and logged == questions[: len(logged)]):
                    raise actions.Unrelated
            return actions.sync(step, messages, ask)

        with suppress(actions.Unrelated):
            return session.take_turn(decide, ask.id)
    return session.sync(dialect.read(history), **options)
