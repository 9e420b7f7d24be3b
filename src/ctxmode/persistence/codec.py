"""Records and snapshots as bytes.

A record is a JSON array: the event's tag, its seq, its time, then its fields in order, without trailing defaults.
One that repeats a long text is an object instead, of that array and its links (see ``texts``). Snapshots, and long
records other than messages, are compressed with zlib.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct, defstruct
from msgspec.structs import astuple, fields

from ctxmode.engine.log.events import FORMAT, AnyEvent, Opened, Said
from ctxmode.engine.log.state import State, Topic
from ctxmode.errors import StoreError
from ctxmode.persistence.texts import LONG, Link, Path, Place, Texts, may_hold_long, replace_long, value_at
from ctxmode.stores import Snapshot


class _Linked(Struct):
    data: Any
    links: list[Link]


class Saved(NamedTuple):
    """A state and its snapshot."""

    state: State
    snapshot: Snapshot
    size: int  # bytes before compression, without long texts


def _row_type(event: type[AnyEvent]) -> type[Struct]:
    *own, seq, at = fields(event)
    columns = [(f.name, f.type) if f.required else (f.name, f.type, f.default) for f in own]
    columns = [(seq.name, int), (at.name, float), *columns]
    return defstruct(event.__name__, columns, array_like=True, tag=event.__struct_config__.tag)


_EVENTS = {_row_type(event): event for event in get_args(AnyEvent)}
_ROW = reduce(or_, _EVENTS)
_DEFAULTS = {event: [field.default for field in fields(event)[:-2]] for event in get_args(AnyEvent)}
_OPENINGS = {event: f'["{event.__struct_config__.tag}",'.encode() for event in get_args(AnyEvent)}
_ARRAY = ord("[")
_COMPRESSED_FROM = 256  # bytes
_LAYOUT = zlib.crc32(repr((FORMAT, State.__struct_fields__, Topic.__struct_fields__)).encode())
_DAMAGE = (msgspec.DecodeError, zlib.error, UnicodeDecodeError, LookupError, TypeError)

_encode = msgspec.json.Encoder().encode
_decode_row = msgspec.json.Decoder(_ROW).decode
_decode_linked = msgspec.json.Decoder(_Linked).decode
_decode_snapshot = msgspec.json.Decoder(tuple[int, State]).decode


class Encoder:
    """Writes one commit to a log of ``length`` records, whose long texts are ``known``."""

    def __init__(self, known: Texts | None = None, length: int = 0) -> None:
        self._known = known or Texts()
        self._length = length
        self.added: dict[str, Place] = {}  # the log has these only if the commit succeeds
        self.copies: list[str] = []  # of known texts, which new messages bring into memory again

    def record(self, event: AnyEvent) -> bytes:
        *values, seq, at = astuple(event)
        defaults = _DEFAULTS[type(event)]
        while values and values[-1] == defaults[len(values) - 1]:
            values.pop()
        row = (event.__struct_config__.tag, seq, at, *values)
        record = _encode(row)
        if may_hold_long(record):
            record = self._linked(row, seq) or record
            if type(event) is Said:
                replace_long(event.body, self._note_copy)
        if len(record) <= _COMPRESSED_FROM or type(event) is Said:
            return record
        bits = min(len(record).bit_length() + 1, zlib.MAX_WBITS)  # a full-size window is slower to set up than to use
        packer = zlib.compressobj(1, zlib.DEFLATED, bits, bits - 7)
        return packer.compress(record) + packer.flush()

    def snapshot(self, state: State) -> Saved:
        """Call it after the commit's records are written, so that it can link to them."""
        linked = self._linked((_LAYOUT, state), None) if self._known.places or self.added else None
        data = linked or _encode((_LAYOUT, state))
        return Saved(state, Snapshot(state.length, zlib.compress(data, 1)), len(data))

    def _linked(self, value: object, seq: int | None) -> bytes | None:
        """The value with links for the texts that are stored already, or None if it has none of them."""
        links: list[Link] = []

        def link(text: str, path: Path) -> str:
            place = self._place(text)
            if place and place.seq != seq:
                links.append(Link(path, place))
                return ""
            if seq is not None:
                self.added[text] = Place(seq, path)
            return text

        data = replace_long(msgspec.to_builtins(value, str_keys=True), link)
        return _encode(_Linked(data, links)) if links else None

    def _note_copy(self, text: str, path: Path) -> str:
        place = self._known.places.get(text)
        if place and self._known.at.get(place) is not text:
            self.copies.append(text)
        return text

    def _place(self, text: str) -> Place | None:
        place = self._known.places.get(text)
        return place if place and place.seq < self._length else self.added.get(text)


class Decoder:
    """Reads one log. ``read(start, stop)`` gives its records, for following links."""

    def __init__(self, read: Callable[[int, int], Sequence[bytes]]) -> None:
        self._read = read
        self.texts = Texts()

    def events(self, records: Iterable[bytes], start: int, only: tuple[type, ...] = ()) -> list[AnyEvent]:
        """The records that should stand from ``start`` on. With ``only``, those of other kinds may be left out."""
        others = tuple(opening for event, opening in _OPENINGS.items() if only and event not in only)
        return [
            self._event(record, seq)
            for seq, record in enumerate(records, start)
            if not (others and _opening(record).startswith(others))
        ]

    def snapshot(self, snapshot: Snapshot) -> Saved | None:
        """None unless it is this release's state at this position. A snapshot is only a cache of the log."""
        try:
            data = zlib.decompress(snapshot.body)
            if data.startswith(b"{"):
                layout, state = msgspec.convert(self._whole(data, None), tuple[int, State], str_keys=True)
            else:
                layout, state = _decode_snapshot(data)
        except _DAMAGE:
            return None
        return Saved(state, snapshot, len(data)) if (layout, state.length) == (_LAYOUT, snapshot.position) else None

    def _event(self, record: bytes, seq: int) -> AnyEvent:
        try:
            row = _decode_row(record) if len(record) < LONG and record[0] == _ARRAY else self._row(record, seq)
        except _DAMAGE:
            raise StoreError(
                f"Record {seq} of this session is damaged, or was written by a newer ctxmode. "
                "Upgrade ctxmode, or restore the store from a backup. Nothing was changed."
            ) from None
        position, at, *values = astuple(row)
        event: AnyEvent = _EVENTS[type(row)](*values, seq=position, at=at)
        if type(event) is Opened and event.format > FORMAT:
            raise StoreError(
                f"This session is in format {event.format}, but this ctxmode reads {FORMAT}. Upgrade ctxmode."
            )
        if event.seq != seq:
            raise StoreError(
                f"This session's log has record {event.seq} where {seq} belongs. Restore it from a backup."
            )
        return event

    def _row(self, record: bytes, seq: int) -> Any:
        """A record that is compressed, or may have long texts or links to them."""
        data = _inflated(record)
        if data[0] == _ARRAY and not may_hold_long(data):
            return _decode_row(data)
        return msgspec.convert(self._whole(data, seq), _ROW, str_keys=True)

    def _whole(self, text: bytes, seq: int | None) -> Any:
        """The JSON data of record ``seq``, or of a snapshot, with the texts that it links to put back."""
        parsed = _parsed(text)
        data = parsed.data if seq is None else self._learn(parsed.data, seq)
        for path, place in parsed.links:
            value_at(data, path[:-1])[path[-1]] = self.texts.at.get(place) or self._fetch(place)
        return data

    def _learn(self, data: Any, seq: int) -> Any:
        return replace_long(data, lambda text, path: self.texts.add(text, Place(seq, path)))

    def _fetch(self, place: Place) -> Any:
        record = self._read(place.seq, place.seq + 1)[0]
        return value_at(self._learn(_parsed(_inflated(record)).data, place.seq), place.path)


def _parsed(data: bytes) -> _Linked:
    return _decode_linked(data) if data.startswith(b"{") else _Linked(msgspec.json.decode(data), [])


def _inflated(record: bytes) -> bytes:
    return record if record.startswith((b"[", b"{")) else zlib.decompress(record)


def _opening(record: bytes) -> bytes:
    if record.startswith((b"[", b"{")):
        return record
    with suppress(zlib.error):  # decoding it reports the damage
        return zlib.decompressobj().decompress(record, 16)
    return b""
