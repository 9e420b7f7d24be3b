"""A thread's state and a turn's report, as plain data."""

from typing import Any

from ctxmode.core.events import SESSION, Pinned, Prepared
from ctxmode.core.modes import AUTO
from ctxmode.core.request import deep_copy
from ctxmode.core.state import State, Thread, split
from ctxmode.core.step import Step
from ctxmode.understand.routing import MAIN

_SLOT_OF = {"tags": "system", "note": "system", "notice": "constraints", "pins": "constraints"}
_SLOTS = ("system", "identity", "goal", "constraints", "knowledge", "history")


def _pin(pin: Pinned) -> dict[str, Any]:
    return {
        "text": pin.text,
        "key": pin.key,
        "scene": pin.thread or None,
        "source": pin.source,
        "expires": pin.expires,
    }


def state(step: Step, name: str) -> dict[str, Any]:
    """A thread's mode, slots and counts."""
    thread, setup = step.state.thread(name), step.setup
    scene = setup.scenes.get(split(name)[0]) or setup.scenes[MAIN]
    return {
        "scene": split(name)[0],
        "instance": split(name)[1],
        "mode": thread.mode or setup.mode(scene, None).replace(AUTO, "strict"),
        "slots": _slots(step.state, name, step.now),
        "metadata": deep_copy([thread.metadata])[0],
        "token_budget": thread.frame.budget or setup.settings.budget(scene),
        "token_used": used(thread, thread.size - thread.frame.gap * thread.answered),
        "unsummarized_tokens": thread.unsummarized,
    }


def threads(state: State) -> list[dict[str, Any]]:
    """Each thread of a session in brief."""
    return [
        {
            "scene": split(name)[0],
            "instance": split(name)[1],
            "active": name == state.active,
            "mode": thread.mode or None,
            "history_tokens": thread.whole,
        }
        for name, thread in state.threads.items()
    ]


def _slots(state: State, name: str, now: float) -> dict[str, Any]:
    thread, pins = state.thread(name), sorted(state.pins_in(name), key=lambda pin: pin.source is None)
    scopes = {SESSION, split(name)[0], name}
    lapsed = [pin for pin in pins if pin.expires is not None and pin.expires <= now]
    expired = [*(pin for pin in state.expired if pin.thread in scopes), *lapsed]
    live = sorted((pin for pin in pins if pin not in lapsed), key=lambda pin: (pin.source is None, pin.seq))
    history = [
        *({"expired": pin.text, "key": pin.key} for pin in expired),
        *({"summary": draft.text, "section": "model"} for draft in thread.drafts[-1:]),
        *(
            {"summary": x.text, "section": x.section}
            for x in sorted(thread.summary + thread.calls, key=lambda x: x.seq)
        ),
        *deep_copy([said.body for said in thread.messages() if said.seq > 0]),
    ]
    content: dict[str, Any] = {
        "identity": {pin.key: pin.text for pin in live if pin.slot == "identity"},
        "goal": next((pin.text for pin in reversed(live) if pin.slot == "goal"), None),
        "constraints": [_pin(pin) for pin in live if pin.slot == "constraints"],
        "history": history,
        "knowledge": [
            *(draft.text for draft in thread.drafts[:-1]),
            *(text for block in thread.blocks() if block.kind == "knowledge" for text in _items(block.text)),
        ],
    }
    versions = {slot: sum(state.pin_versions.get(scope, {}).get(slot, 0) for scope in scopes) for slot in content}
    versions |= {"history": thread.history_version, "knowledge": thread.knowledge_version}
    return {slot: {"version": versions[slot], "content": content[slot]} for slot in content}


def _items(block: str) -> list[str]:
    return [item.replace("\n  ", "\n") for item in block.removesuffix("\n</note>\n\n").rstrip().split("\n- ")[1:]]


def used(thread: Thread, counted: int) -> int:
    """Our count, corrected by what the provider has reported."""
    return thread.correction.theirs(counted) if thread.correction else counted


def report(state: State, turn: Prepared) -> dict[str, Any]:
    """What a request holds and why. ``state`` is the one just after the turn was prepared."""
    thread = state.thread(turn.thread)
    by_slot = dict.fromkeys(_SLOTS, 0) | {"system": thread.frame.tokens - thread.frame.tool_tokens}
    for block in thread.blocks():
        slot = _SLOT_OF.get(block.kind, block.kind)
        by_slot[slot if slot in by_slot else "history"] += block.tokens
    by_slot["history"] += turn.tokens - sum(by_slot.values()) - thread.frame.tool_tokens
    change, (scene, instance) = thread.reported, split(turn.thread)
    return {
        "scene": scene,
        "instance": instance,
        "reason": turn.reason,
        "confidence": turn.confidence,
        "mode": turn.mode,
        "model": thread.frame.model,
        "version": turn.version,
        "tokens": used(thread, turn.tokens),
        "counted": turn.tokens,
        "budget": thread.frame.budget,
        "slots": by_slot | {"tools": thread.frame.tool_tokens},
        "change": change and ("fold" if change.fold else "rebuild"),
        "cause": change and change.cause,
        "folded": change.evicted if change else 0,
        "compacted": not thread.complete,
        "demoted": list(change.demoted) if change else [],
        "shortened": [said.seq for said in thread.messages() if said.cut == "shortened"],
        "cleared": [said.seq for said in thread.messages() if said.cut == "cleared"],
        "recalled": sorted(seq for note in turn.notes if note.kind == "recall" for seq in note.sources),
        "lent": list(dict.fromkeys(note.origin for note in turn.notes if note.kind == "loan")),
        "notes": list(dict.fromkeys(note.kind for note in turn.notes)),
        "pins": [
            {"slot": pin.slot, **_pin(pin)} for pin in state.pins_in(turn.thread) if pin.seq not in thread.demoted
        ],
    }
