"""Making and ending pins: the application's, and those read from what the user says."""

from collections.abc import Iterable

from msgspec.structs import replace

from ctxmode.core import limits
from ctxmode.core.events import SESSION, Moved, Pinned, Said, Unpinned
from ctxmode.core.labels import labels_for
from ctxmode.core.messages import text_of
from ctxmode.core.setup import checksum
from ctxmode.core.step import Step
from ctxmode.errors import CtxmodeError
from ctxmode.understand.pins import GOAL, IDENTIFIER, Found, finishes, read

_JUDGED_STRENGTH = 0.5


def put(step: Step, thread: str, slot: str, key: str, text: str, expires: float | None = None) -> None:
    """Pin on the application's behalf."""
    pins = step.state.pins
    old = pins.get(thread, {}).get(key)
    if old and (old.slot, old.text, old.source, old.expires) == (slot, text, None, expires):
        return
    if not old and sum(pin.source is None for scope in pins.values() for pin in scope.values()) >= limits.PINS:
        raise CtxmodeError(f"A session holds at most {limits.PINS} pins. Unpin some, or pass them as knowledge.")
    step.emit(Pinned(thread, key, slot, text, expires=expires, replaces=old.first if old else None))


def remove(step: Step, key: str, threads: Iterable[str]) -> None:
    """Unpin on the application's behalf."""
    for thread in list(threads):
        if key in step.state.pins.get(thread, {}):
            step.emit(Unpinned(thread, key, "unpin"))


def expire(step: Step) -> None:
    """End the pins whose time is up."""
    state = step.state
    if state.next_expiry is not None and state.next_expiry <= step.now:
        for pin in (pin for pins in state.pins.values() for pin in pins.values()):
            if pin.expires is not None and pin.expires <= step.now:
                step.emit(Unpinned(pin.thread, pin.key, "expiry"))


def move(step: Step, source: str, exchange: int, target: str) -> None:
    """File an exchange elsewhere. Its pins go with it, and those that they replaced come back."""
    made, private = (
        [pin for pin in step.state.pins_in(source) if pin.source == exchange],
        step.setup.scene(target).private,
    )
    step.emit(Moved(source, exchange, target))
    for pin in made:
        if private and (shared := step.state.pins.get(SESSION, {}).get(pin.key)) and shared.source == exchange:
            step.emit(Unpinned(SESSION, pin.key, "withdrawal"))
            step.emit(replace(shared, thread=target, replaces=None, previous=None))
        if pin.previous is not None and (pin.thread or private) and isinstance(old := step.event(pin.previous), Pinned):
            step.emit(replace(old, thread=pin.thread, quoted=None, replaces=None))


def extract(step: Step, said: Said) -> None:
    """Pin, replace and withdraw as a user message says. The application's pins are out of its reach."""
    setup, text, exchanges = step.setup, text_of(said.body), step.state.thread(said.thread).exchanges
    private = setup.scene(said.thread).private
    applying = step.state.pins_in(said.thread)
    held = {pin.key: pin for pin in applying if pin.source is not None and (pin.thread or not private)}
    asked = exchanges[-2].messages[-1] if len(exchanges) > 1 else said
    reading = read(text, list(held.values()), text_of(asked.body) if asked.role == "assistant" else "", setup.entities)
    found = list(reading.found)
    if setup.judge and reading.unsure:
        rules = (rule for rule in setup.judge.rules(reading.unsure) if rule in reading.unsure)
        found += (Found("constraints", f"rule-{checksum(rule):x}", rule, False, _JUDGED_STRENGTH) for rule in rules)
    for key in reading.withdrawn:
        if pin := held.pop(key, None):
            step.emit(Unpinned(pin.thread, key, "withdrawal"))
    taken = {pin.key for pin in applying if pin.source is None}
    for new in found:
        old = held.get(new.key)
        if new.key in taken or (old and old.text == new.text):
            continue
        scope = old.thread if old else SESSION if new.session_wide and not private else said.thread
        quoted = said.thread if new.text in text else None
        first, last = (old.first, old.seq) if old else (None, None)
        expires = step.now + ttl if (ttl := setup.settings.identifier_ttl) and new.key.startswith(IDENTIFIER) else None
        held[new.key] = step.emit(
            Pinned(scope, new.key, new.slot, new.text, said.seq, new.strength, expires, quoted, first, last)
        )


def finish_goal(step: Step, reply: Said) -> None:
    """End the user's goal when a reply says that it is done. The numbers that it named stay, marked as done."""
    pins = step.state.pins.get(reply.thread, {})
    goal = pins.get(GOAL)
    if not goal or goal.source is None or goal.source > reply.exchange or not finishes(goal.text, text_of(reply.body)):
        return
    step.emit(Unpinned(reply.thread, GOAL, "finished goal"))
    for pin in pins.values():
        if pin.key.startswith(IDENTIFIER) and pin.source is not None and pin.text in goal.text:
            step.emit(replace(pin, text=labels_for(goal.text)["done"] + goal.text, replaces=pin.first, at=step.now))
