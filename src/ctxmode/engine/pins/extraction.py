"""The pins that follow from the conversation: what a user's message makes and ends, and what a reply finishes."""

from operator import attrgetter

from msgspec.structs import replace

from ctxmode.config.names import split
from ctxmode.config.setup import checksum
from ctxmode.engine.log.events import SESSION, Pinned, Said, place
from ctxmode.engine.log.kinds import Ending
from ctxmode.engine.pins import forgetting
from ctxmode.engine.placement import gate
from ctxmode.engine.transaction import Transaction
from ctxmode.engine.users import statements
from ctxmode.language.labels import labels_for
from ctxmode.messages import text_of
from ctxmode.understand import pins
from ctxmode.understand.pins import GOAL, IDENTIFIER, QUOTE_STRENGTH, QUOTES, Before, Found, Lifetime, Reading

_JUDGED_STRENGTH = 0.5
_MOST_QUOTES = 6  # in one topic
_LONGEST_NAME = 64


def extract(tx: Transaction, said: Said) -> None:
    """Pin, replace and withdraw as a user message says. The application's pins are out of its reach."""
    text = text_of(said.body)
    _leave_work(tx, said, text)
    _leave_goal(tx, said, text)
    held = _held(tx, said)
    may_pin = tx.setup.settings.auto_pins_in(tx.setup.scenes.get(split(said.topic)[0]))
    if not (may_pin or held):
        forgetting.heed(tx, said, ())
        return
    reading = pins.read(text, list(held.values()), _before(tx, said), tx.setup.entities)
    forgetting.heed(tx, said, [held[key] for key in reading.withdrawn if key in held])
    for key in reading.withdrawn:
        if pin := held.pop(key, None):
            tx.emit(pin.ended(Ending.WITHDRAWAL))
    for new in _judged(tx, reading) if may_pin else reading.found:
        old = held.get(new.key)
        is_same = old and (old.text, old.slot, old.lifetime) == (new.text, new.slot, new.lifetime)
        if old and is_same and (old.seq or not may_pin):  # one from another session is made this session's own
            continue
        if may_pin:
            _pin(tx, said, new, old)
        elif old:  # what the user has just overruled must not stay in force
            tx.emit(old.ended(Ending.WITHDRAWAL))
    quotes = [pin for pin in tx.state.pins.get(said.topic, {}).values() if pin.slot == QUOTES]
    for pin in quotes[:-_MOST_QUOTES]:
        tx.emit(pin.ended(Ending.DEMOTION))


def finish_goal(tx: Transaction, reply: Said) -> None:
    """End a user's goal when a reply says that it is done. The numbers that it named stay, marked as done."""
    held = tx.state.pins.get(reply.topic, {}).values()
    for goal in [pin for pin in held if pin.key == GOAL]:
        if goal.source is None or goal.source > reply.exchange or not pins.finishes(goal.text, text_of(reply.body)):
            continue
        tx.emit(goal.ended(Ending.FINISHED_GOAL))
        for pin in held:
            if pin.source is not None and pin.key.startswith(IDENTIFIER) and pin.text in goal.text:
                tx.emit(replace(pin, text=labels_for(goal.text)["done"] + goal.text, replaces=pin.first, at=tx.now))


def _speaker(said: Said) -> str:
    return " ".join(str(said.body.get("name") or "")[:_LONGEST_NAME].split())


def _held(tx: Transaction, said: Said) -> dict[str, Pinned]:
    """The pins that a message may change, by key and oldest first: its own speaker's."""
    speaker = _speaker(said)
    shares = gate.may_share(tx, said.topic)
    own = [pin for pin in tx.state.pins_in(said.topic) if pin.source is not None and pin.speaker == speaker]
    held = {pin.key: pin for pin in sorted(own, key=attrgetter("seq")) if pin.topic or shares}
    return statements.inherited(tx, said.topic, speaker) | held


def _before(tx: Transaction, said: Said) -> Before:
    exchanges = tx.state.topic(said.topic).exchanges
    if len(exchanges) < 2:
        return Before()
    question = exchanges[-2].question
    last = exchanges[-2].messages[-1]
    return Before(text_of(question.body) if question else "", text_of(last.body) if last.role == "assistant" else "")


def _judged(tx: Transaction, reading: Reading) -> list[Found]:
    """What was found, with the close calls that the application's model takes for rules in place of their quotes."""
    if not (tx.setup.judge and reading.unsure):
        return list(reading.found)
    rules = [rule for rule in tx.setup.judge.rules(reading.unsure) if rule in reading.unsure]
    confirmed = [Found("constraints", f"rule-{checksum(rule):x}", rule, False, _JUDGED_STRENGTH) for rule in rules]
    return [pin for pin in reading.found if pin.text not in rules] + confirmed


def _pin(tx: Transaction, said: Said, new: Found, old: Pinned | None) -> None:
    speaker = _speaker(said)
    wanted = place(new.slot, new.key, speaker)
    if any(pin.source is None and pin.place == wanted for pin in tx.state.pins_in(said.topic)):
        return
    is_wide = new.session_wide and gate.may_share(tx, said.topic)
    scope = SESSION if is_wide or (old and old.topic == SESSION) else said.topic
    if old and (old.topic, old.place) != (scope, wanted):
        tx.emit(old.ended(Ending.WITHDRAWAL))
    ttl = tx.setup.settings.identifier_ttl
    tx.emit(
        Pinned(
            scope,
            new.key,
            new.slot,
            new.text,
            source=said.seq,
            strength=new.strength,
            expires=tx.now + ttl if ttl and new.key.startswith(IDENTIFIER) else None,
            quoted=said.topic if new.text in text_of(said.body) else None,
            replaces=old.first if old and old.seq else None,
            previous=old.seq if old and old.seq else None,
            lifetime=new.lifetime,
            speaker=speaker,
        )
    )


def _leave_work(tx: Transaction, said: Said, text: str) -> None:
    """End the requirements on each piece of work that a message turns away from.

    One that may have been meant for longer becomes a quote. So does any whose work began too long ago to tell.
    """
    brief = [pin for pin in tx.state.pins.get(said.topic, {}).values() if pin.lifetime.is_brief]
    if not brief:
        return
    works = {recent.seq: (recent.question, recent.reply) for recent in tx.state.recent}
    left = {seq for seq in {pin.source for pin in brief} if seq not in works or pins.moves_on(text, works[seq])}
    for pin in (pin for pin in brief if pin.source in left):
        tx.emit(pin.ended(Ending.FINISHED_TASK))
        if pin.lifetime is Lifetime.UNCLEAR or pin.source not in works:
            _quote(tx, pin)


def _leave_goal(tx: Transaction, said: Said, text: str) -> None:
    """A goal from long ago may well be over once the user orders other work, so it is only quoted from then on."""
    goal = tx.state.pins.get(said.topic, {}).get(place("goal", GOAL, _speaker(said)))
    if goal and goal.source and goal.source < tx.state.recent[0].seq and pins.starts_work(text):
        tx.emit(goal.ended(Ending.FINISHED_TASK))
        _quote(tx, replace(goal, key=f"quote-{checksum(goal.text):08x}"))


def _quote(tx: Transaction, pin: Pinned) -> None:
    quote = replace(pin, slot=QUOTES, lifetime=Lifetime.CONVERSATION, strength=QUOTE_STRENGTH)
    tx.emit(replace(quote, replaces=None, previous=None))
