"""Images and other long texts: each is stored once, and a worker's cache counts them."""

import base64
import gc
import random
import tracemalloc

import msgspec
import pytest
from support import call, chatter, result, say, talk

from ctxmode import ContextManager, StoreError, transfer
from ctxmode.persistence.journal import Journal
from ctxmode.persistence.texts import LONG, may_hold_long, replace_long
from ctxmode.stores import MemoryStore

SIZE = 400_000


class Counting(MemoryStore):
    written = 0

    def commit(self, key, expected, records, *, snapshot=None, **options):
        super().commit(key, expected, records, snapshot=snapshot, **options)
        self.written += sum(map(len, records)) + (len(snapshot.body) if snapshot else 0)


def photo(number):
    data = base64.b64encode(random.Random(number).randbytes(SIZE * 3 // 4)).decode()
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    return say("user", [{"type": "text", "text": f"Photo {number}."}, image])


def fresh(store, **settings):
    return ContextManager(store, **{"max_tokens": 8000} | settings).session("u")


@pytest.mark.parametrize("warm", [True, False])
def test_each_image_is_written_once_through_snapshots_folds_and_regenerates(warm):
    store = Counting()
    session = fresh(store)
    for number in range(8):
        session.prepare(photo(number)).record("A first look.")
        session = session if warm else fresh(store)
        session.regenerate().record("A second look.")
        talk(session, 12, seed=number)
    assert store.written < 8.9 * SIZE
    assert [each for each in fresh(store).history() if isinstance(each["content"], list)] == list(map(photo, range(8)))
    assert fresh(store).preview("And now?").messages == session.preview("And now?").messages
    unfolded = fresh(store, max_tokens=100_000).prepare("With room for them all.")
    assert fresh(store).turn(unfolded.id).messages == unfolded.messages
    assert store.written < 8.9 * SIZE


def test_an_edit_early_in_a_resent_list_does_not_write_its_images_again():
    store = Counting()
    messages = [*chatter(2), photo(1), say("assistant", "One."), photo(2)]
    fresh(store).sync(messages)
    messages[2] = say("user", "Something else.")
    assert fresh(store).sync(messages).messages == messages
    assert fresh(store).history() == messages
    assert store.written < 2.1 * SIZE


def test_an_import_writes_each_image_once():
    session = fresh(MemoryStore())
    session.prepare(photo(1)).record("One.")
    session.regenerate().record("Two.")
    transfer.write_log(ContextManager(store := Counting()), transfer.read_log(session))
    assert fresh(store).history() == [photo(1), say("assistant", "Two.")]
    assert store.written < 1.1 * SIZE


def test_a_text_whose_commit_failed_is_not_linked_to(monkeypatch):
    def full(*arguments, **options):
        raise StoreError("The disk is full.")

    session = fresh(store := MemoryStore())
    talk(session, 1)
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(store, "commit", full)
        session.prepare(photo(1))
    talk(session, 2)
    session.prepare(photo(1))
    assert fresh(store).history()[-1] == photo(1)


def test_a_repeated_long_result_and_data_shaped_like_a_link_come_back_as_given(store_url):
    text = " ".join(each["content"] for each in chatter(150, "zh", words=40))
    lookalike = {"data": "", "links": [[["content"], [1, [5, "content"]]]]}
    messages = [say("user", text, extra=lookalike), call("a", "b"), result("a", text), result("b", text)]
    with ContextManager(store_url, max_tokens=200_000) as one, ContextManager(store_url) as other:
        turn = one.session("u").prepare(messages)
        assert other.session("u").history() == messages
        assert other.session("u").turn(turn.id).messages == turn.messages


@pytest.mark.parametrize("warm", [True, False])
def test_the_cache_of_sessions_stays_within_its_bytes(tmp_path, warm):
    def fill(manager):
        for number in range(40):
            manager.session(number).prepare(photo(number)).record("A kettle.")

    def read(manager):
        for number in range(40):
            manager.session(number).history()

    with ContextManager(tmp_path / "s.db") as writer, ContextManager(tmp_path / "s.db") as manager:
        manager.journal = Journal(manager.store, manager.journal.clock, None, cache_bytes=5 * SIZE)
        fill(writer)
        gc.disable()  # what leaves the cache must be freed at once
        tracemalloc.start()
        try:
            (fill if warm else read)(manager)
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
            gc.enable()
    assert 2 * SIZE < held < 7 * SIZE


def test_a_session_larger_than_the_cache_is_not_read_again_each_turn(monkeypatch):
    manager = ContextManager(store := MemoryStore())
    manager.journal = Journal(store, manager.journal.clock, None, cache_bytes=SIZE // 2)
    manager.session("u").prepare(photo(1)).record("One.")
    monkeypatch.setattr(store, "load", lambda *arguments: pytest.fail("The session was loaded."))
    talk(manager.session("u"), 2)


@pytest.mark.parametrize("piece", ["word ", '","', ',"', "\\", "字"])
def test_a_long_text_is_noticed_wherever_it_stands_and_whatever_it_holds(piece):
    long = (piece * LONG)[:LONG]
    for before in range(0, 4000, 97):
        short = ["a short one"] * before
        assert may_hold_long(msgspec.json.encode([*short, long, "the end"]))
        assert replace_long([*short, long], lambda text, path: "") == [*short, ""]
        assert not may_hold_long(msgspec.json.encode(short))
