"""One turn: route, extract, check the triggers, fold if due, recall, assemble."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from ctxmode.core import blocks, intake, notes, pins
from ctxmode.core.assembly import Assembly
from ctxmode.core.events import Block, Frame, Prepared, Rebuilt
from ctxmode.core.fold import fold
from ctxmode.core.frame import reframe
from ctxmode.core.intake import Filing
from ctxmode.core.messages import Message
from ctxmode.core.state import NO_FRAME, State, joined
from ctxmode.core.step import Ask, Step
from ctxmode.core.triggers import choose_mode, fold_cause
from ctxmode.errors import BudgetError

_HISTORY = ("draft", "summary", "calls")


def prepare(step: Step, messages: Sequence[Message], ask: Ask) -> Prepared:
    """Take in messages, and make the request that ends with the last of them."""
    for name in ask.include:
        step.setup.scene(name)
    if ask.scene and messages[0]["role"] != "user" and _reply_is_owed(step.state):
        owed = list(takewhile(lambda message: message["role"] != "user", messages[:-1]))  # to the last question
        extend(step, owed, ask._replace(scene=None))
        messages = messages[len(owed) :]
    extend(step, messages[:-1], ask)
    return finish(step, _take(step, messages[-1], ask), ask)


def _reply_is_owed(state: State) -> bool:
    """Whether the last question has no finished reply yet."""
    if not state.recent:
        return False
    last = state.recent[-1]
    held = (each for each in state.thread(joined(last.scene, last.instance)).exchanges if each.seq == last.seq)
    return not last.reply or any(not each.answered or each.messages[-1].partial for each in held)


def _take(step: Step, message: Message, ask: Ask) -> Filing:
    return intake.take(step, message, ask.scene, ask.earlier.exchange if ask.earlier else None)


def extend(step: Step, messages: Sequence[Message], ask: Ask) -> None:
    """Take in past messages, folding where a live conversation would have. They get no notes."""
    for position, message in enumerate(messages, 1):
        filing = _take(step, message, ask)
        following = messages[position]["role"] if position < len(messages) else "tool"
        if message["role"] == "user" or (message["role"] == "tool" and following != "tool"):
            _settle(Assembly(step, filing, ask._replace(note=None)), with_notes=False)


def finish(step: Step, filing: Filing, ask: Ask) -> Prepared:
    """Make the request for a thread as it stands."""
    last = filing.last or step.state.thread(filing.thread).exchanges[-1].messages[-1]
    request = Assembly(step, filing, ask)
    attached = _settle(request, with_notes=True)
    thread = request.thread
    prepared = Prepared(
        thread=filing.thread,
        exchange=last.exchange,
        newest=last.seq,
        mode=request.mode_name,
        tokens=thread.size + blocks.total(attached),
        reason=filing.reason,
        id=ask.id,
        notes=tuple(attached),
        confidence=1.0 if filing.confidence is None else filing.confidence,
        stage=_stage(request),
        version=step.setup.version,
    )
    if prepared.tokens > thread.frame.budget:
        raise BudgetError(
            f"Even shortened, this request takes {prepared.tokens} tokens, but the budget is {thread.frame.budget}. "
            "Raise max_tokens."
        )
    return step.emit(prepared)


def _stage(request: Assembly) -> str | None:
    turn = request.thread.turn
    return turn.stage if request.ask.stage is None and request.filing.continues and turn else request.ask.stage


def _settle(request: Assembly, *, with_notes: bool) -> list[Block]:
    """Bring a thread up to date and within its budget, and return the notes to attach."""
    step, ask, continues = request.step, request.ask, request.filing.continues
    before = request.thread.frame
    pins.expire(step)
    like = request.earlier.frame if request.earlier else before if continues or not with_notes else NO_FRAME
    reframe(step, request.name, ask, like if like.budget else None, request.filing.inherits)
    request.refiled = request.thread.stale == "re-filed turn"
    request.recount = before.counter not in (0, request.thread.frame.counter)
    request.mode_name = choose_mode(request, _stage(request))
    _rebuild_if_stale(request, before, with_notes)
    wanted = []
    if with_notes and not continues:
        room = request.limit - request.fixed - request.thread.exchanges[-1].tokens
        wanted = [*notes.changed_pins(request), *notes.gather(request, request.thread, room), *request.note]
    elif with_notes:
        wanted = list(notes.overtaken(request, request.thread, request.limit))
    if cause := fold_cause(request, before, blocks.total(wanted)):
        request.mode_name = choose_mode(request, _stage(request), blocks.total(wanted))  # or a second fold would follow
        return fold(request, cause, with_notes=with_notes)
    if continues and request.thread.mode in request.setup.settings.modes:
        request.mode_name = request.thread.mode  # a change of mode waits for a message that can carry its notice
    return wanted


def _rebuild_if_stale(request: Assembly, before: Frame, with_notes: bool) -> None:
    thread, modes = request.thread, request.setup.settings.modes
    frame, cause = thread.frame, thread.stale or ("late result" if request.overtaken else "")
    if (
        frame is not before
        and replace(frame, model=before.model, inherits=before.inherits, prompt=before.prompt) != before
    ):
        cause = cause or (
            "config" if (frame.system, frame.tools) == (before.system, before.tools) else "prompt or tools"
        )
    elif thread.mode != request.mode_name:
        rows = (modes[name] for name in (thread.mode, request.mode_name) if name in modes)
        cause = cause or ("mode" if any("omitted" in vars(row).values() for row in rows) else "")
    if not cause and with_notes and (thread.turn is None or request.filing.continues):
        cause = "new pin" if notes.changed_pins(request) else ""
    if not cause:
        return
    history = [block for block in thread.memory if block.kind in _HISTORY]
    sections = request.head(every_pin=not thread.complete) + history
    memory = blocks.memory(sections, request.labels, request.setup.count_often) if sections else ()
    if thread.turn or thread.stale or memory != thread.memory:
        dropped = ("pins", "notice", *(("knowledge", "loan") if frame.layout != before.layout else ()))
        request.step.emit(Rebuilt(request.name, cause, memory, dropped))
