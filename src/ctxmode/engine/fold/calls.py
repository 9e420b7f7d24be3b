"""What a fold writes in place of the tool calls that it takes out, and where in the request that stands."""

from collections.abc import Iterator, Sequence

from ctxmode.engine.brief import Brief
from ctxmode.engine.fold.trim import Trim
from ctxmode.engine.log.events import Said
from ctxmode.engine.log.kinds import Cut, Kind
from ctxmode.engine.log.values import Block
from ctxmode.engine.render import blocks
from ctxmode.engine.render.record import rows
from ctxmode.messages import text_of
from ctxmode.understand.tools.call import Call
from ctxmode.understand.tools.record import Done, Entry, Part, Recorder, binding, chosen
from ctxmode.understand.tools.result import Result

_USUAL = 800  # tokens for the record, and
_GROWTH = 1 / 64  # this part of the room,
_AT_MOST = 0.5  # within this part
_LASTING = 0.25  # of the room, besides, for results that last
_STORED = 2  # times what is shown, since a name that is in view now may be wanted after the next fold


def record(brief: Brief, trim: Trim, room: int) -> tuple[Entry, ...]:
    """The record with the calls that this fold took out. It keeps its full size even while less can be shown."""
    setup = brief.setup
    longest = int(_LASTING * room)
    recorder = Recorder(brief.topic.calls, setup.settings.lasting_tools, setup.count, brief.labels)
    entries = recorder.add(_done(brief, trim), longest)
    return (*binding(entries, longest, setup.count), *chosen(entries, _STORED * _size(room)))


def wanted(entries: Sequence[Entry], room: int) -> int:
    """The tokens that a record would like to be shown in."""
    ordinary = sum(entry.tokens for entry in entries if entry.part is not Part.LASTING)
    return _lasting(entries) + min(ordinary, _size(room))


def shown(brief: Brief, trim: Trim, entries: Sequence[Entry], room: int) -> list[Block]:
    """As much of the record as fits, without the names that are in view anyway.

    Inside a loop it is a note on the oldest result that stays. There it is a tool's words among a tool's words, and
    the task before it stays cached. Otherwise it is a section of the memory block.
    """
    if not entries:
        return []
    if brief.mode.history == "last_turns":
        since = min(map(abs, trim.kept))
        entries = [entry for entry in entries if entry.seq >= since or entry.part is Part.LASTING]
    in_view = _in_view(trim)
    count = brief.setup.count
    host = trim.host
    allowed = room
    while allowed > 0:
        kept = binding(entries, allowed * 3 // 4, count)
        kept += chosen(entries, min(allowed - _lasting(kept), _size(brief.budget.room)), in_view)
        if not kept:
            break
        lines = rows(kept, brief.labels)
        block = blocks.note(Kind.CALLS, lines, count, on=host) if host else blocks.section(Kind.CALLS, lines, count)
        if block.tokens <= room:
            return [block]
        allowed = min(allowed - 1, sum(entry.tokens for entry in kept)) - (block.tokens - room)
    return []


def _size(room: int) -> int:
    return int(min(_USUAL + _GROWTH * room, _AT_MOST * room))


def _lasting(entries: Sequence[Entry]) -> int:
    return sum(entry.tokens for entry in entries if entry.part is Part.LASTING)


def _in_view(trim: Trim) -> str:
    """The words that stay, as far as it is worth looking through them."""
    said = [text_of(said.body) + str(said.calls or "") for said in trim.kept.values()]
    return "\n".join(said)[-50_000:]


def _done(brief: Brief, trim: Trim) -> Iterator[Done]:
    for reply, call, result in trim.calls:
        remark = text_of(reply.body) if call is reply.calls[0] else ""
        read = trim.read(_whole(brief, result)) if result else None
        yield Done((result or reply).seq, Call(call), read, remark, reply.seq)
    for said in brief.stranded:
        id = said.body["tool_call_id"]
        yield Done(said.seq, Call({"id": id, "type": said.body.get("name") or id}), Result(said.body))


def _whole(brief: Brief, result: Said) -> Said:
    """The result as it came, if an earlier fold shortened it."""
    logged = brief.tx.event(result.seq) if result.cut is Cut.SHORTENED else result
    assert isinstance(logged, Said)
    return logged
