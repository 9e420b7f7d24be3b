"""State and event in, new state out. Nothing here judges, counts or reads the settings."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from ctxmode.core import events as e
from ctxmode.core.exchange import Exchange, grouped
from ctxmode.core.messages import text_of
from ctxmode.core.state import Change, Correction, Recent, State, Thread, split

_RECENT, _RECENT_CHARACTERS = 16, 1000
_NO_QUESTION = {"role": "user", "content": ""}  # opens an exchange in which the user did not speak first
_WAITING, _OPEN_CALLS, _EXPIRED, _DRAFTS = 64, 1024, 32, 32


def apply(state: State, event: e.AnyEvent) -> State:
    """The state after one more record. For a ``Rewound``, pass the state as it was at ``event.to``."""
    changed = _HANDLERS[type(event)](state, event)
    return replace(changed, length=event.seq + 1, updated=event.at)


def _put(state: State, name: str, thread: Thread, **changes: Any) -> State:
    return replace(state, threads=state.threads | {name: thread}, **changes)


def _laid_out(thread: Thread, exchanges: Iterable[Exchange], **changes: Any) -> Thread:
    """The thread with other exchanges or another memory block, and its running totals worked out again."""
    thread = replace(thread, exchanges=tuple(exchanges), **changes)
    return replace(
        thread,
        tokens=sum(part.tokens for part in thread.memory) + sum(part.tokens for part in thread.exchanges),
        gaps=sum(exchange.gaps for exchange in thread.exchanges),
        shown=frozenset(source for block in thread.blocks() for source in block.sources),
    )


def _without_notes(thread: Thread, gone: Callable[[e.Block], bool], **changes: Any) -> Thread:
    exchanges = (
        replace(x, notes=tuple(note for note in x.notes if not gone(note))) if x.notes else x for x in thread.exchanges
    )
    return _laid_out(thread, exchanges, **changes)


def _take_back(state: State, gone: Callable[[e.Block], bool], cause: str) -> State:
    """Drop such blocks from every thread, and have it rebuilt."""
    changed = {
        name: _without_notes(thread, gone, stale=cause)
        for name, thread in state.threads.items()
        if thread.shown and any(map(gone, thread.blocks()))
    }
    return replace(state, threads=state.threads | changed) if changed else state


def _said(state: State, said: e.Said) -> State:
    thread = state.thread(said.thread)
    thread = _open_exchange(thread, said) if said.exchange == said.seq else _join_exchange(thread, said)
    correction = thread.correction
    if usage := said.usage:
        correction = Correction(min(usage, correction.smallest if correction else usage, key=_counted), usage)
    thread = replace(
        thread,
        whole=thread.whole + said.tokens,
        unsummarized=thread.unsummarized + said.tokens,
        undrafted=thread.undrafted + said.tokens,
        history_version=thread.history_version + 1,
        correction=correction,
    )
    state = _put(state, said.thread, thread)
    return _BY_ROLE[said.role](state, said) if said.role in _BY_ROLE else state


def _counted(usage: e.Usage) -> int:
    return usage.counted


def _open_exchange(thread: Thread, said: e.Said) -> Thread:
    blank = () if said.role == "user" else (e.Said(said.thread, said.seq, _NO_QUESTION, 0, seq=-said.seq),)
    new, last, change = Exchange(said.seq, (*blank, said)), thread.exchanges[-1:], thread.change
    if last and not last[0].rounds and thread.turn and thread.turn.seq > last[0].seq:
        change = change or Change("missing reply")
    return replace(
        thread,
        exchanges=(*thread.exchanges, new),
        tokens=thread.tokens + said.tokens,
        gaps=thread.gaps + new.gaps,
        change=change,
    )


def _join_exchange(thread: Thread, said: e.Said) -> Thread:
    exchanges = thread.exchanges
    index = next((i for i in reversed(range(len(exchanges))) if exchanges[i].seq == said.exchange), None)
    if index is None:  # its question was folded meanwhile; the log and recall have it
        return thread
    old, sent = exchanges[index], thread.turn.seq if thread.turn else -1
    new = replace(old, messages=(*(each for each in old.messages if not supersedes(said, each)), said))
    stale, change = thread.stale, thread.change
    if index < len(exchanges) - 1 and sent > exchanges[index + 1].seq:
        stale = stale or "late reply"
    elif old.rounds and sent > old.rounds[-1][0].seq and (said.role == "tool" or old.answered or said.partial):
        change = change or Change("late result" if said.role == "tool" else "late reply")
    elif said.role == "tool" and old.gaps and any(sent > reply.seq for reply, done in old.rounds if None in done):
        stale = stale or "late result"
    return replace(
        thread,
        exchanges=(*exchanges[:index], new, *exchanges[index + 1 :]),
        tokens=thread.tokens + new.tokens - old.tokens,
        gaps=thread.gaps + new.gaps - old.gaps,
        stale=stale,
        change=change,
    )


def supersedes(said: e.Said, earlier: e.Said) -> bool:
    """Whether ``said`` takes the place of a reply that was cut off."""
    return earlier.partial and earlier.answers == said.answers


def _asked(state: State, said: e.Said) -> State:
    named, text = said.confidence is None, text_of(said.body)[:_RECENT_CHARACTERS]
    recent = Recent(said.seq, *split(said.thread), text, "", said.confidence or float(named), named)
    state = replace(state, recent=(*state.recent[1 - _RECENT :], recent))
    return state if said.aside else _activated(state, said.thread, switched=state.switched and named)


def _activated(state: State, name: str, **changes: Any) -> State:
    threads = dict(state.threads)
    threads[name] = threads.pop(name, Thread())
    return replace(state, threads=threads, active=name, **changes)


def _replied(state: State, said: e.Said) -> State:
    recent, opened = state.recent, [(call["id"], said.thread, said.exchange) for call in said.calls]
    if text := text_of(said.body)[:_RECENT_CHARACTERS]:
        recent = tuple(replace(each, reply=text) if each.seq == said.exchange else each for each in recent)
    return replace(
        state,
        recent=recent,
        waiting=tuple(seq for seq in state.waiting if seq != said.answers or said.partial),
        open_calls=(*state.open_calls[-_OPEN_CALLS:], *opened),
    )


def _resulted(state: State, said: e.Said) -> State:
    calls, call = list(state.open_calls), (said.body["tool_call_id"], said.thread, said.exchange)
    if call in calls:
        calls.remove(call)
    return replace(state, open_calls=tuple(calls))


_BY_ROLE = {"user": _asked, "assistant": _replied, "tool": _resulted}


def _prepared(state: State, turn: e.Prepared) -> State:
    thread = state.thread(turn.thread)
    last = thread.exchanges[-1]
    if turn.notes:
        thread = replace(
            thread,
            exchanges=(*thread.exchanges[:-1], replace(last, notes=last.notes + turn.notes)),
            tokens=thread.tokens + sum(note.tokens for note in turn.notes),
            shown=thread.shown.union(*(note.sources for note in turn.notes)),
            knowledge_version=thread.knowledge_version + any(note.kind == "knowledge" for note in turn.notes),
        )
    thread = replace(thread, turn=turn, mode=turn.mode, reported=thread.change, change=None)
    waiting = state.waiting if turn.newest in state.waiting else (*state.waiting[-_WAITING:], turn.newest)
    return _put(state, turn.thread, thread, waiting=waiting, version=turn.version)


def _with_pins(state: State, scope: str, pins: dict[str, e.Pinned], slots: Iterable[str]) -> State:
    versions = state.pin_versions.get(scope, {})
    versions = versions | {slot: versions.get(slot, 0) + 1 for slot in slots}
    return replace(state, pins=state.pins | {scope: pins}, pin_versions=state.pin_versions | {scope: versions})


def _others(state: State, scope: str, key: str) -> dict[str, e.Pinned]:
    return {other: pin for other, pin in state.pins.get(scope, {}).items() if other != key}


def _pinned(state: State, pin: e.Pinned) -> State:
    return _with_pins(state, pin.thread, _others(state, pin.thread, pin.key) | {pin.key: pin}, [pin.slot])


def _unpinned(state: State, event: e.Unpinned) -> State:
    pin = state.pins.get(event.thread, {}).get(event.key)
    if pin is None:
        return state
    state = _with_pins(state, pin.thread, _others(state, pin.thread, pin.key), [pin.slot])
    if event.cause == "expiry":
        state = replace(state, expired=(*state.expired[-_EXPIRED:], pin))
    return _take_back(state, lambda block: pin.first in block.sources, event.cause)


def _framed(state: State, event: e.Framed) -> State:
    thread = state.thread(event.thread)
    old, new = thread.frame, event.frame
    correction = thread.correction if (old.model, old.counter) == (new.model, new.counter) else None
    return _put(state, event.thread, replace(thread, frame=new, correction=correction))


def _rewritten(thread: Thread, event: e.Folded | e.Rebuilt, change: Change) -> Thread:
    """Note that the start of the request changed. Before a thread's first turn, only a fold is news."""
    if before := thread.change:
        cause = change.cause if change.fold else before.cause
        change = Change(
            cause, before.fold or change.fold, before.evicted + change.evicted, before.demoted + change.demoted
        )
    knowledge = [[block for block in blocks if block.kind == "knowledge"] for blocks in (thread.memory, event.memory)]
    return replace(
        thread,
        memory=event.memory,
        stale="",
        change=change if thread.turn or change.fold else None,
        rewritten=event.seq,
        knowledge_version=thread.knowledge_version + (knowledge[0] != knowledge[1]),
    )


def _folded(state: State, event: e.Folded) -> State:
    thread = state.thread(event.thread)
    before = {said.seq: said for said in thread.messages()}
    pool = before | {said.seq: said for said in event.copies}
    thread = _laid_out(
        _rewritten(thread, event, Change(event.cause, True, len(before.keys() - event.kept), event.demoted)),
        grouped(pool[seq] for seq in event.kept),
        mode=event.mode,
        summary=event.summary,
        calls=event.calls,
        complete=event.complete,
        whole=sum(pool[seq].tokens for seq in event.kept) if event.complete else thread.whole,
        unsummarized=thread.unsummarized if event.complete else 0,
        history_version=thread.history_version + 1,
    )
    return _put(state, event.thread, thread)


def _rebuilt(state: State, event: e.Rebuilt) -> State:
    thread = _rewritten(state.thread(event.thread), event, Change(event.cause))
    return _put(state, event.thread, _without_notes(thread, lambda note: note.kind in event.dropped))


def _drafted(state: State, draft: e.Drafted) -> State:
    thread = state.thread(draft.thread)
    drafts = (*(thread.drafts[:-1] if draft.generation > 1 else thread.drafts[-_DRAFTS:]), draft)
    undrafted = sum(said.tokens for said in thread.messages() if said.seq > draft.upto)
    return _put(state, draft.thread, replace(thread, drafts=drafts, undrafted=undrafted))


def _switched(state: State, event: e.Switched) -> State:
    state = _activated(state, event.thread, switched=True, hold=event.thread if event.hold else None)
    thread = state.thread(event.thread)
    return _put(state, event.thread, replace(thread, metadata=thread.metadata | (event.metadata or {})))


def _moved(state: State, event: e.Moved) -> State:
    source, target = state.thread(event.thread), state.thread(event.target)
    moved = next((x for x in source.exchanges if x.seq == event.exchange), None)
    if moved is None:
        return state
    moved = Exchange(moved.seq, tuple(replace(said, thread=event.target) for said in moved.messages))
    for name, thread, exchanges, sign in (
        (event.thread, source, [x for x in source.exchanges if x.seq != moved.seq], -1),
        (event.target, target, sorted((*target.exchanges, moved), key=lambda x: x.seq), 1),
    ):
        whole, version = thread.whole + sign * moved.tokens, thread.history_version + 1
        thread = _laid_out(thread, exchanges, whole=whole, history_version=version, stale="re-filed turn")
        state = _put(state, name, thread)
    for pin in state.pins_in(event.thread):
        if pin.source == moved.seq:
            state = _unpinned(state, e.Unpinned(pin.thread, pin.key, "unpin"))
            state = _pinned(state, replace(pin, thread=pin.thread and event.target, quoted=pin.quoted and event.target))
    scene, instance = split(event.target)
    state = replace(
        state,
        recent=tuple(replace(r, scene=scene, instance=instance) if r.seq == moved.seq else r for r in state.recent),
        open_calls=tuple((id, event.target if x == moved.seq else name, x) for id, name, x in state.open_calls),
    )
    return _take_back(state, lambda block: block.kind == "loan" and moved.seq in block.sources, "re-filed turn")


def _cleared(state: State, event: e.Cleared) -> State:
    old, pins = state.thread(event.thread), state.pins.get(event.thread, {})
    fresh = Thread(
        metadata=old.metadata,
        change=Change("clear") if old.turn else None,
        turn=old.turn,
        history_version=old.history_version + 1,
        knowledge_version=old.knowledge_version + 1,
    )
    kept = {key: pin for key, pin in pins.items() if pin.source is None}
    state = _with_pins(state, event.thread, kept, {pin.slot for pin in pins.values() if pin.source is not None})
    shared = state.pins.get(e.SESSION, {}).items()  # they stay, but their messages no longer show them
    shared_pins = {key: replace(pin, quoted=None) if pin.quoted == event.thread else pin for key, pin in shared}
    state = _with_pins(state, e.SESSION, shared_pins, ())
    recent = tuple(each for each in state.recent if (each.scene, each.instance) != split(event.thread))
    calls = tuple(call for call in state.open_calls if call[1] != event.thread)
    state = _put(state, event.thread, fresh, recent=recent, open_calls=calls)
    return _take_back(state, lambda block: block.origin == event.thread, "clear")


def _rewound(state: State, event: e.Rewound) -> State:
    threads = {name: replace(t, change=t.change or Change("rewind")) for name, t in state.threads.items()}
    return replace(state, threads=threads, rewound=(*state.rewound, (event.to, event.seq)))


def _unchanged(state: State, event: e.AnyEvent) -> State:
    return state


_HANDLERS: dict[type, Callable[[State, Any], State]] = {
    e.Opened: _unchanged,
    e.Said: _said,
    e.Prepared: _prepared,
    e.Pinned: _pinned,
    e.Unpinned: _unpinned,
    e.Framed: _framed,
    e.Folded: _folded,
    e.Rebuilt: _rebuilt,
    e.Drafted: _drafted,
    e.Switched: _switched,
    e.Moved: _moved,
    e.Cleared: _cleared,
    e.Rewound: _rewound,
    e.Reported: _unchanged,
}
