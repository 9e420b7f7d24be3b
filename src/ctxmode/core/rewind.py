"""Taking a conversation back to an earlier message. Slots, summaries and recall go back with it."""

from msgspec.structs import replace

from ctxmode.core import pins
from ctxmode.core.events import AnyEvent, Cleared, Moved, Pinned, Rewound, Said, Switched, Unpinned
from ctxmode.core.step import Step


def rewind(step: Step, to: int) -> Said:
    """Undo message ``to`` and all that came of it or after it, and return that message.

    What the application did since then stands, and so do late replies to earlier questions.
    """
    first, *later = (event for event in step.log.read(to, step.state.length) if step.state.on_branch(event.seq))
    assert isinstance(first, Said)
    step.state = step.log.state_at(to)
    step.emit(Rewound(to))
    step.rewound_to = step.state
    for event in later:
        if isinstance(event, Pinned) and event.source is None:
            pins.put(step, event.thread, event.slot, event.key, event.text, event.expires)
        elif _stands(event, first):
            step.emit(replace(event))
    return first


def _stands(event: AnyEvent, undone: Said) -> bool:
    if isinstance(event, Said | Moved):
        return event.exchange < undone.exchange
    return event.cause == "unpin" if isinstance(event, Unpinned) else isinstance(event, Switched | Cleared)
