"""Messy conversations in which a message needs something from before a fold.

In their files, `@later` stands for a long stretch of other talk. `@needs` and `@lacks` are about the last request.
"""

import re
from pathlib import Path

import pytest
from support import chatter, seen

from ctxmode import ContextManager
from ctxmode.stores import MemoryStore

FOLDER = Path(__file__).parent.parent / "data/long"


def steps(path):
    return [(kind, text.strip()) for kind, text in re.findall(r"(?ms)^@(\w+)(.*?)(?=^@|\Z)", path.read_text("utf-8"))]


@pytest.mark.parametrize("budget", [2000, 8000])
@pytest.mark.parametrize("name", ["coding", "drafting", "roleplay", "tutoring"])
def test_each_request_has_what_its_reply_needs(name, budget):
    session = ContextManager(":memory:", max_tokens=budget).session("u")
    for at, (kind, text) in enumerate(steps(FOLDER / f"{name}.txt")):
        if kind == "user":
            turn = session.prepare(text)
        elif kind == "assistant":
            turn.record(text)
        elif kind == "later":
            session.extend(chatter(budget // 130, "zh" if name == "tutoring" else "en", seed=at, words=72))
        else:
            assert (text in seen(turn)) == (kind == "needs"), text


@pytest.mark.parametrize("budget", [3000, 6000])
def test_a_worker_that_has_read_ahead_makes_the_same_requests_as_one_that_has_not(budget):
    said = [step for path in sorted(FOLDER.iterdir()) for step in steps(path) if step[0] in ("user", "assistant")]
    staying = ContextManager(":memory:", max_tokens=budget).session("u")
    store = MemoryStore()
    for round in range(4):
        for kind, text in said:
            if kind == "user":
                fresh = ContextManager(store, max_tokens=budget).session("u")
                turns = [each.prepare(f"{text} ({round})") for each in (staying, fresh)]
                assert turns[0].messages == turns[1].messages
            else:
                for turn in turns:
                    turn.record(text)
    assert turns[0].cuts.folded
