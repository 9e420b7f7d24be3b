"""What an application can ask of a session, each as one step."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ctxmode.core import intake, limits, pins
from ctxmode.core.align import align, overheard
from ctxmode.core.events import SESSION, Cleared, Prepared, Reported, Said, Switched
from ctxmode.core.intake import Filing, checked_thread
from ctxmode.core.messages import Message
from ctxmode.core.prepare import finish, prepare
from ctxmode.core.rewind import rewind
from ctxmode.core.setup import Setup, checksum
from ctxmode.core.state import split
from ctxmode.core.step import Ask, Earlier, Step
from ctxmode.errors import CtxmodeError
from ctxmode.understand.routing import MAIN


class Unrelated(CtxmodeError):
    """The list given to ``sync`` is not this conversation. Like any error, it stands only on the newest state."""


def answer(step: Step, messages: Sequence[Message], ask: Ask) -> Prepared:
    """Prepare a turn for new messages."""
    calls = [call[0] for call in intake.open_calls(step.state, ask.earlier.exchange if ask.earlier else None)]
    for message in messages:
        calls += (call["id"] for call in message.get("tool_calls") or ())
        if message["role"] == "tool":
            if (id := message["tool_call_id"]) not in calls:
                raise CtxmodeError(
                    f"No tool call with the id {id[:64]!r} is waiting for a result. "
                    "Record the reply that made the call first, and give each result once."
                )
            calls.remove(id)
    return prepare(step, messages, ask)


def sync(step: Step, messages: Sequence[Message], ask: Ask, skimmed: int = 0) -> Prepared:
    """Prepare a turn for a history that the caller sent again. Its first ``skimmed`` questions lack their replies."""
    archive = step.archive()
    with archive.lock:
        alignment = align(archive, messages, step.state, checksum(ask.system or ""), skimmed)
    if alignment is None:
        raise Unrelated
    if alignment.rewind is not None and step.state.on_branch(alignment.rewind):
        rewind(step, alignment.rewind)
    if alignment.last and not alignment.new:
        return again(step, alignment.last.exchange, ask)
    return prepare(step, alignment.new, ask)


def overhear(step: Step, messages: Sequence[Message]) -> Setup:
    """Remember a list that ``sync`` found unrelated, and return the settings to answer it under."""
    step.emit(overheard(messages))
    return step.setup


def again(step: Step, exchange: int, ask: Ask) -> Prepared:
    """Prepare an exchange's last message once more."""
    name = step.state.holder(exchange)
    if name is None:
        raise CtxmodeError("This turn has been folded, cleared or rewound. Prepare its message again.")
    last = next(each for each in step.state.thread(name).exchanges if each.seq == exchange).messages[-1]
    return finish(step, Filing(name, "the same message was sent again", continues=True, last=last), ask)


def check_stands(step: Step, turn: Prepared) -> None:
    if not step.state.on_branch(turn.seq):
        raise CtxmodeError("This turn was rewound, so nothing more is stored for it. Use the turn that replaced it.")


def no_such_turn(id: object) -> CtxmodeError:
    return CtxmodeError(f"This session has no turn {id!r}. Check the id; the turn may have been rewound or deleted.")


def find_turn(step: Step, epoch: str, id: str) -> Prepared | None:
    """The turn with an id of the application's, or of ours: the log's epoch and the turn's seq."""
    seq = id.removeprefix(f"{epoch}-")
    if seq == id or not seq.isdecimal():
        return step.log.turn(step.state, id)
    events = step.log.read(int(seq), int(seq) + 1) if step.state.on_branch(int(seq)) else []
    return next((event for event in events if isinstance(event, Prepared)), None)


def _question(step: Step, epoch: str, turn: str | int) -> int:
    if isinstance(turn, str) and (found := find_turn(step, epoch, turn)):
        return found.exchange
    if type(turn) is int:
        if turn < 1:
            raise CtxmodeError("A turn's number counts from the end, so 1 is the last. Pass 1 or more, or the turn.")
        if turn <= len(step.state.recent):
            return step.state.recent[-turn].seq
        archive = step.archive()
        with archive.lock:
            asked = [seq for seq in archive.asked if archive.messages[seq].thread and step.state.on_branch(seq)]
        if turn <= len(asked):
            return asked[-turn]
    raise no_such_turn(turn)


def undo(step: Step, epoch: str, turn: str | int) -> None:
    rewind(step, _question(step, epoch, turn))


def redo(step: Step, epoch: str, turn: str | int, messages: Sequence[Message] | None, ask: Ask) -> Prepared:
    """Rewind to a question, and prepare it again or ``messages`` in its place, with the prompt and tools it had."""
    before, seq = step.state, _question(step, epoch, turn)
    said = rewind(step, seq)
    name = before.holder(seq) or said.thread
    thread = before.thread(name)
    stays = messages is None or said.confidence is None or name != said.thread  # only an edit is routed anew
    if ask.scene is None and stays and split(name)[0] in step.setup.scenes:
        ask = ask._replace(scene=name)
    notes = next((each.notes for each in thread.exchanges if each.seq == seq and messages is None), ())
    stage = thread.turn.stage if thread.turn and thread.turn.exchange == seq else None
    ask = ask._replace(earlier=Earlier(name, thread.frame, notes=notes), stage=ask.stage or stage)
    return answer(step, messages or [said.body], ask)


def move(step: Step, epoch: str, turn: str | int, scene: str) -> None:
    seq, target = _question(step, epoch, turn), checked_thread(step, scene)
    if (source := step.state.holder(seq)) is None:
        raise CtxmodeError(
            "This turn has been folded into its scene's summary, so it cannot move. "
            "Use include to show it elsewhere, or rewind or clear to take it out of that scene."
        )
    if source != target:
        pins.move(step, source, seq, target)
        if step.state.recent and step.state.recent[-1].seq == seq and not step.state.hold:
            step.emit(Switched(target))


def thread_of(step: Step, scene: str | None) -> str:
    """The thread that a name means: the active one by default, and a scene's latest instance if it has any."""
    if scene is None:
        return step.state.active or MAIN
    used = [name for name in step.state.threads if scene in (name, split(name)[0])]
    return used[-1] if used else checked_thread(step, scene)


def switch(step: Step, scene: str, metadata: dict[str, Any] | None, hold: bool) -> int:
    """Make a thread active, and return how many messages its request holds."""
    switched = step.emit(Switched(thread_of(step, checked_thread(step, scene)), metadata, hold))
    return len(list(step.state.thread(switched.thread).messages()))


def clear(step: Step, scene: str | None) -> None:
    name = thread_of(step, scene)
    for thread in list(step.state.threads):
        if thread == name or split(thread)[0] == scene:
            step.emit(Cleared(thread))


def pin(step: Step, slot: str, text: str, key: str | None, scene: str | None, ttl: float | None) -> str:
    if not text.strip() or len(text) > limits.PIN_CHARACTERS:
        raise CtxmodeError(f"A pin must have from 1 to {limits.PIN_CHARACTERS:,} characters. Pass more as knowledge.")
    if ttl is not None and not (isinstance(ttl, int | float) and 0 < ttl < math.inf):
        raise CtxmodeError("ttl must be a number of seconds above 0, or None for a pin that does not expire.")
    key = f"pin-{checksum(text):08x}{len(text):x}" if key is None else limits.check_name("key", key)
    thread = SESSION if scene is None else checked_thread(step, scene)
    pins.put(step, thread, slot, key, text, None if ttl is None else step.now + ttl)
    return key


def unpin(step: Step, key: str, scene: str | None) -> None:
    pins.remove(step, key, step.state.pins if scene is None else {scene, thread_of(step, scene)})


def identify(step: Step, facts: Mapping[str, str | None]) -> None:
    for key, text in facts.items():
        if text is None:
            pins.remove(step, key, [SESSION])
        else:
            pin(step, "identity", text, key, None, None)


def report(step: Step, outcomes: dict[str, bool], scene: str | None) -> None:
    if not outcomes or not step.state.length:
        raise CtxmodeError("There is nothing to report. Pass completed, violated or satisfied, after a first turn.")
    step.emit(Reported(thread_of(step, scene), outcomes, step.state.version))


def history(step: Step, scene: str | None) -> list[Said]:
    thread_of(step, scene)
    return step.archive().history(lambda name: scene in (None, name, split(name)[0]))


def reply(step: Step, turn: Prepared, message: Message, usage: Any, partial: bool) -> Said | None:
    """Store a turn's reply, unless it is stored already."""
    if turn.newest not in step.state.waiting or partial:
        earlier = step.log.reply(step.state, turn)
        if earlier and (partial or not earlier.partial) and earlier.body == message:
            return None
        if earlier and not earlier.partial:
            raise CtxmodeError("This turn already has another reply. Use session.regenerate() to replace it.")
    return intake.take_reply(step, turn, message, usage, partial)
