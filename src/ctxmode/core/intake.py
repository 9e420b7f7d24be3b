"""Filing each incoming message in its thread and exchange."""

from collections.abc import Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from ctxmode.core import limits, pins
from ctxmode.core.events import Prepared, Said, Usage
from ctxmode.core.messages import Message, text_of
from ctxmode.core.state import Recent, State, joined, split
from ctxmode.core.step import Step
from ctxmode.errors import CtxmodeError
from ctxmode.understand.routing import MAIN, Route

_UNSURE = 0.6  # below this confidence, a plugged-in model is asked for the scene
_NAMED = "the application named the scene"
_OPENED = 256  # the router sees this many of the latest threads
_OPENING = 3  # questions, and as many pins and summary lines, stand for how a thread began


class Filing(NamedTuple):
    """Where a message went, and why."""

    thread: str
    reason: str
    confidence: float | None = None  # None where the router had no say
    loans: tuple[Recent, ...] = ()
    inherits: tuple[str, ...] = ()  # threads of scenes that no longer exist
    aside: bool = False
    refile: tuple[Recent, ...] = ()
    continues: bool = False  # it is a further step of an exchange
    last: Said | None = None  # the message, where it need not be in the thread's last exchange


def take(step: Step, message: Message, scene: str | None, within: int | None = None) -> Filing:
    """Log a message of any role. Anything but a question joins the last exchange, unless it answers an open call."""
    if message["role"] == "user":
        return _take_question(step, message, scene)
    state = step.state
    calls = open_calls(state, within) if message["role"] == "tool" else ()
    if call := next((call for call in reversed(calls) if call[0] == message["tool_call_id"]), None):
        _, thread, exchange = call
        exchange = exchange if state.thread(thread).exchanges else step.seq  # all its turns were folded or moved
    else:
        thread = _last_thread(step, scene)
        exchanges = state.thread(thread).exchanges
        exchange = exchanges[-1].seq if exchanges else step.seq
    answers = None
    if message["role"] == "assistant" and exchange != step.seq:
        last = state.thread(thread).exchanges[-1].messages[-1]
        answers = last.answers if last.partial else last.seq
    said = step.emit(Said(thread, exchange, message, step.setup.tokens(message), answers))
    if said.role == "assistant":
        pins.finish_goal(step, said)
    return Filing(thread, "a tool round stays in its scene", continues=True, last=said)


def open_calls(state: State, exchange: int | None) -> Sequence[tuple[str, str, int]]:
    """The calls that wait for a result, oldest first: of one exchange, or of all."""
    return state.open_calls if exchange is None else [call for call in state.open_calls if call[2] == exchange]


def take_reply(step: Step, turn: Prepared, message: Message, usage: Usage | None, partial: bool) -> Said:
    """Log a reply after its own question, wherever that has been filed since."""
    thread = step.state.holder(turn.exchange) or turn.thread
    said = step.emit(Said(thread, turn.exchange, message, step.setup.tokens(message), turn.newest, usage, partial))
    if not partial:
        pins.finish_goal(step, said)
    return said


def checked_thread(step: Step, name: str) -> str:
    """A thread that the application named, if its scene exists and the session has room for it."""
    step.setup.scene(limits.check_name("scene", name))
    name = joined(*split(name))
    if name not in step.state.threads and len(step.state.threads) >= limits.INSTANCES:
        raise CtxmodeError(f"A session holds at most {limits.INSTANCES} scenes and instances. Start a new session.")
    return name


def _last_thread(step: Step, scene: str | None) -> str:
    state = step.state
    last = joined(state.recent[-1].scene, state.recent[-1].instance) if state.recent else state.active or MAIN
    return last if scene is None or scene == split(last)[0] else checked_thread(step, scene)


def _take_question(step: Step, message: Message, scene: str | None) -> Filing:
    filing = _file(step, text_of(message), scene)
    if orphans := _orphans(step, filing):
        filing = filing._replace(inherits=orphans)
    thread, tokens = filing.thread, step.setup.tokens(message)
    if thread not in step.state.threads:
        checked_thread(step, thread)
    said = step.emit(Said(thread, step.seq, message, tokens, confidence=filing.confidence, aside=filing.aside))
    for recent in filing.refile:
        pins.move(step, joined(recent.scene, recent.instance), recent.seq, thread)
    pins.extract(step, said)
    return filing


def _file(step: Step, text: str, scene: str | None) -> Filing:
    state, setup = step.state, step.setup
    if scene is not None:
        name, instance = split(checked_thread(step, scene))
        if not instance and setup.scenes[name].instance:
            instance = setup.router.instance(name, text, _opened(state))
        return Filing(joined(name, instance), _NAMED)
    if state.hold and split(state.hold)[0] in setup.scenes:
        return Filing(state.hold, "the scene is on hold")
    active = state.active
    if active and split(active)[0] not in setup.scenes:
        heir = _heir(step, active)
        active = heir and joined(heir, split(active)[1] if setup.scenes[heir].instance else None)
    if not setup.cards:
        return Filing(active or MAIN, "there is only one scene")
    if active and state.recent:
        for last in state.thread(active).exchanges[-1:]:
            if last.rounds and not last.answered and last.seq == state.recent[-1].seq:
                return Filing(active, "a tool round is open")
    return _route(step, text, active)


def _orphans(step: Step, filing: Filing) -> tuple[str, ...]:
    """The threads of renamed or removed scenes that this one takes over.

    They are the one that the user was in, unless the application named another, and any that would be routed here.
    """
    state, setup = step.state, step.setup
    scene, instance = split(filing.thread)
    taken = []
    for name in [joined(*each) for each in _opened(state) if each[0] not in setup.scenes]:
        secret = state.thread(name).frame.private and not setup.scenes[scene].private
        if secret or name in state.thread(filing.thread).frame.inherits:
            continue
        routed_here = _heir(step, name) == scene and split(name)[1] in (None, instance)
        if routed_here or (name == state.active and filing.reason != _NAMED):
            taken.append(name)
    return tuple(taken)


def _heir(step: Step, orphan: str) -> str | None:
    """The scene to which a removed scene's questions would now be routed, if that is clear."""
    texts = (text_of(exchange.messages[0].body)[:200] for exchange in step.state.thread(orphan).exchanges[:4])
    route = step.setup.router.route(" ".join(texts), (), None, ())
    return route.scene if route.confidence >= _UNSURE else None


def _opened(state: State) -> list[tuple[str, str | None]]:
    return [split(name) for name in islice(reversed(state.threads), _OPENED)][::-1]


def _opening(state: State, name: str) -> str:
    """The earliest words that the state still holds of a thread."""
    thread = state.thread(name)
    texts = [text_of(exchange.messages[0].body) for exchange in thread.exchanges[:_OPENING]]
    texts += (pin.text for pin in islice(state.pins.get(name, {}).values(), _OPENING))
    texts += (line.text for line in sorted(thread.summary, key=attrgetter("seq"))[:_OPENING])
    return "\n".join([text[:200] for text in texts])


def _route(step: Step, text: str, active: str | None) -> Filing:
    state, setup = step.state, step.setup
    recent = [each for each in state.recent if each.scene in setup.scenes]
    opened = [each for each in _opened(state) if each[0] in setup.scenes]
    current = split(active) if active else None
    route = setup.router.route(text, recent, current, opened, lambda each: _opening(state, joined(*each)))
    if setup.judge and route.confidence < _UNSURE and not setup.scenes[route.scene].private:
        shareable = [each for each in recent if not setup.scenes[each.scene].private]
        name = setup.judge.scene(text, setup.cards, shareable)
        if name in setup.scenes and name != route.scene:
            instance = setup.router.instance(name, text, opened)
            route = Route(name, instance, _UNSURE, "the model chose the scene", lend=route.lend)
    thread = joined(route.scene, route.instance)
    if state.switched and thread == active:
        return Filing(thread, "the application switched to the scene")
    free = [each for each in recent if each.seq in route.lend or each.seq in route.refile]
    free = [each for each in free if not each.named and joined(each.scene, each.instance) != thread]
    free = [each for each in free if not setup.scenes[each.scene].private or each.scene == route.scene]
    refile = tuple(
        each
        for each in free
        if each.seq in route.refile and state.thread(joined(each.scene, each.instance)).holds(each.seq)
    )
    loans = tuple(e for e in free if e.seq in route.lend and e not in refile and not setup.scenes[e.scene].private)
    return Filing(thread, route.reason, round(route.confidence, 3), loans, aside=route.aside, refile=refile)
