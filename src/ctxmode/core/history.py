"""How one thread changes as messages come, fold and move. ``apply`` does the same for a whole session."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from ctxmode.core.events import Block, Drafted, Folded, Pinned, Prepared, Rebuilt, Said
from ctxmode.core.exchange import Exchange, grouped
from ctxmode.core.state import Change, Correction, Thread
from ctxmode.understand.summary import DEMOTED, Line

_NO_QUESTION = {"role": "user", "content": ""}  # opens an exchange in which the user did not speak first
_DRAFTS = 32
_PLAUSIBLE, _HIDDEN = 4, 2000  # a count above 4 times ours plus this includes what a server-side tool read


def with_message(thread: Thread, said: Said) -> Thread:
    thread = _open_exchange(thread, said) if said.exchange == said.seq else _join_exchange(thread, said)
    correction = thread.correction
    if (usage := said.usage) and usage.input <= _PLAUSIBLE * usage.counted + _HIDDEN:
        smallest = correction.smallest if correction and correction.smallest.counted < usage.counted else usage
        correction = Correction(smallest, usage)
    return replace(
        thread,
        whole=thread.whole + said.tokens,
        unsummarized=thread.unsummarized + said.tokens,
        undrafted=thread.undrafted + said.tokens,
        history_version=thread.history_version + 1,
        correction=correction,
    )


def _open_exchange(thread: Thread, said: Said) -> Thread:
    blank = () if said.role == "user" else (Said(said.thread, said.seq, _NO_QUESTION, 0, seq=-said.seq),)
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


def _join_exchange(thread: Thread, said: Said) -> Thread:
    exchanges = thread.exchanges
    index = next((i for i in reversed(range(len(exchanges))) if exchanges[i].seq == said.exchange), None)
    if index is None:  # its question was folded meanwhile; the log and recall have it
        return thread
    old, sent = exchanges[index], thread.turn.seq if thread.turn else -1
    new = old.joined(said)
    stale, change = thread.stale, thread.change
    if index < len(exchanges) - 1 and sent > exchanges[index + 1].seq:
        stale = stale or "late reply"
    elif old.rounds and sent > old.rounds[-1][0].seq and (said.role == "tool" or old.answered or said.partial):
        change = change or Change("late result" if said.role == "tool" else "late reply")  # only the end changes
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


def with_turn(thread: Thread, turn: Prepared) -> Thread:
    if turn.notes:
        last = thread.exchanges[-1]
        thread = replace(
            thread,
            exchanges=(*thread.exchanges[:-1], replace(last, notes=last.notes + turn.notes)),
            tokens=thread.tokens + sum(note.tokens for note in turn.notes),
            shown=thread.shown.union(*(note.sources for note in turn.notes)),
            knowledge_version=thread.knowledge_version + any(note.kind == "knowledge" for note in turn.notes),
        )
    stale = "" if turn.exchange == thread.exchanges[-1].seq else "late reply"  # this request put its exchange last
    return replace(thread, turn=turn, mode=turn.mode, reported=thread.change, change=None, stale=stale)


def folded(thread: Thread, event: Folded) -> Thread:
    before = {said.seq: said for said in thread.messages()}
    pool = before | {said.seq: said for said in event.copies}
    return _laid_out(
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


def rebuilt(thread: Thread, event: Rebuilt) -> Thread:
    return without_notes(_rewritten(thread, event, Change(event.cause)), lambda note: note.kind in event.dropped)


def drafted(thread: Thread, draft: Drafted) -> Thread:
    drafts = (*(thread.drafts[:-1] if draft.generation > 1 else thread.drafts[-_DRAFTS:]), draft)
    undrafted = sum(said.tokens for said in thread.messages() if said.seq > draft.upto)
    return replace(thread, drafts=drafts, undrafted=undrafted)


def demoted(pin: Pinned) -> Line:
    """A pin that outgrew its share, as a line of the summary. The next fold counts its tokens."""
    return Line("constraints", " ".join(pin.text.split()), 0, pin.source or 0, DEMOTED)


def gave(thread: Thread, exchange: Exchange) -> Thread:
    """The thread without an exchange that was filed elsewhere, and without whatever else tells of it."""
    seqs = {said.seq for said in exchange.messages}
    drafts = tuple(draft for draft in thread.drafts if draft.upto < exchange.seq)
    calls = tuple(line for line in thread.calls if line.seq not in seqs)
    stale = {"draft": drafts != thread.drafts, "calls": calls != thread.calls}
    memory = tuple(block for block in thread.memory if not stale.get(block.kind))
    thread = replace(thread, drafts=drafts, calls=calls, memory=memory)
    return _refiled(thread, [each for each in thread.exchanges if each is not exchange], -_said_tokens(exchange))


def took(thread: Thread, exchange: Exchange, name: str) -> Thread:
    """The thread with an exchange that was filed here."""
    moved = Exchange(exchange.seq, tuple(replace(said, thread=name) for said in exchange.messages))
    thread = replace(thread, cleared=min(thread.cleared, moved.seq))
    thread = replace(thread, complete=thread.complete and not any(said.cut for said in moved.messages))
    return _refiled(thread, sorted((*thread.exchanges, moved), key=lambda each: each.seq), _said_tokens(moved))


def without_notes(thread: Thread, gone: Callable[[Block], bool], **changes: Any) -> Thread:
    exchanges = (
        replace(x, notes=tuple(note for note in x.notes if not gone(note))) if x.notes else x for x in thread.exchanges
    )
    return _laid_out(thread, exchanges, **changes)


def _said_tokens(exchange: Exchange) -> int:
    return sum(said.tokens for said in exchange.messages)


def _refiled(thread: Thread, exchanges: Iterable[Exchange], tokens: int) -> Thread:
    return _laid_out(
        thread,
        exchanges,
        whole=thread.whole + tokens,
        undrafted=max(thread.undrafted + tokens, 0),
        history_version=thread.history_version + 1,
        stale="re-filed turn",
    )


def _laid_out(thread: Thread, exchanges: Iterable[Exchange], **changes: Any) -> Thread:
    """The thread with other exchanges or another memory block, and its running totals worked out again."""
    thread = replace(thread, exchanges=tuple(exchanges), **changes)
    return replace(
        thread,
        tokens=sum(part.tokens for part in thread.memory) + sum(part.tokens for part in thread.exchanges),
        gaps=sum(exchange.gaps for exchange in thread.exchanges),
        shown=frozenset(source for block in thread.blocks() for source in block.sources),
    )


def _rewritten(thread: Thread, event: Folded | Rebuilt, change: Change) -> Thread:
    """Note that the start of the request changed. Before a thread's first turn, only a fold is news."""
    if before := thread.change:
        cause = change.cause if change.fold else before.cause
        evicted, demoted = before.evicted + change.evicted, before.demoted + change.demoted
        change = Change(cause, before.fold or change.fold, evicted, demoted)
    knowledge = [[block for block in blocks if block.kind == "knowledge"] for blocks in (thread.memory, event.memory)]
    return replace(
        thread,
        memory=event.memory,
        stale="",
        change=change if thread.turn or change.fold else None,
        rewritten=event.seq,
        knowledge_version=thread.knowledge_version + (knowledge[0] != knowledge[1]),
    )
