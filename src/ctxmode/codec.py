"""Records and snapshots as bytes: JSON, and zlib over it where a record of our own making is long."""

import zlib

import msgspec

from ctxmode.core.events import FORMAT, AnyEvent, Opened, Said
from ctxmode.core.state import State, Thread
from ctxmode.errors import StoreError

_LONG = 1024  # bytes
_LAYOUT = zlib.crc32(repr((FORMAT, State.__struct_fields__, Thread.__struct_fields__)).encode())
_encode = msgspec.json.Encoder().encode
_decode_event = msgspec.json.Decoder(AnyEvent).decode
_decode_snapshot = msgspec.json.Decoder(tuple[int, State]).decode


def encode(event: AnyEvent) -> bytes:
    record = _encode(event)
    return zlib.compress(record, 1) if len(record) > _LONG and not isinstance(event, Said) else record


def decode(record: bytes, seq: int) -> AnyEvent:
    """The record that should stand at ``seq``."""
    try:
        event: AnyEvent = _decode_event(record if record.startswith(b"{") else zlib.decompress(record))
    except (msgspec.DecodeError, zlib.error, UnicodeDecodeError):
        raise StoreError(
            f"Record {seq} of this session is damaged, or was written by a newer ctxmode. "
            "Upgrade ctxmode, or restore the store from a backup. Nothing was changed."
        ) from None
    if type(event) is Opened and event.format > FORMAT:
        raise StoreError(f"This session is in format {event.format}, but this ctxmode reads {FORMAT}. Upgrade ctxmode.")
    if event.seq != seq:
        raise StoreError(f"This session's log has record {event.seq} where {seq} belongs. Restore it from a backup.")
    return event


def encode_snapshot(state: State) -> bytes:
    return _encode((_LAYOUT, state))


def decode_snapshot(body: bytes, position: int) -> State | None:
    """None unless it is this release's state at this position. A snapshot is only a cache of the log."""
    try:
        layout, state = _decode_snapshot(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return state if (layout, state.length) == (_LAYOUT, position) else None
