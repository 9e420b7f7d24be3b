import random

import msgspec
import pytest

from ctxmode.engine.render.quotes import summary_rows
from ctxmode.language.labels import ENGLISH
from ctxmode.language.tokens import o200k
from ctxmode.understand.passage import Passage
from ctxmode.understand.skimming import Skimmer
from ctxmode.understand.summary import Line, Writer, summarize, summary_limit


def talk(*texts, start=0):
    return [Passage(start + at, ("user", "assistant")[at % 2], text, o200k(text)) for at, text in enumerate(texts)]


def summary(*texts, limit=500, previous=(), pinned=(), start=0):
    return summarize(previous, talk(*texts, start=start), limit, Writer(o200k, ENGLISH, Skimmer()), pinned)


def shown(lines):
    return "\n".join(summary_rows(lines, ENGLISH))


def holding(lines, part):
    return [line for line in lines if part in line.text]


def chatter(exchanges, seed=0):
    pick = random.Random(seed).choice
    things = ["sunset", "garden", "river", "concert", "novel", "puppy", "market", "harbour", "bakery", "meadow"]
    moods = ["gorgeous", "peaceful", "lively", "odd", "charming", "noisy", "gloomy"]
    said = [f"That {pick(things)} near the {pick(things)} looked {pick(moods)}." for _ in range(exchanges)]
    return [text for each in said for text in (each, "How lovely!")]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Hello, I'm looking for a walnut desk, please.", "I'm looking for a walnut desk."),
        ("I don't want a glass top.", "I don't want a glass top."),
        ("Thanks! If it rains, move the picnic indoors.", "If it rains, move the picnic indoors."),
        ("Can you tell me, is the lamp dimmable?", "is the lamp dimmable?"),
        ("你好，我想要胡桃木的书桌。", "我想要胡桃木的书桌。"),
        ("书桌要胡桃木的，不带抽屉。", "书桌要胡桃木的，不带抽屉。"),
    ],
)
def test_courtesies_go_and_clauses_stay_whole(said, kept):
    assert shown(summary(said, "Noted.")).endswith(f"\nUser: {kept}")


def test_pleasantries_leave_nothing():
    assert summary("Hi there!", "Hello!", "Thanks a lot, bye.", "Goodbye.", "好的，谢谢。", "不客气。") == ()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Shall I leave the parcel with your neighbour?", "Yes"),
        ("Do you want gift wrapping?", "No thanks."),
        ("How many chairs?", "6"),
        ("需要加急配送吗？", "好的"),
        ("We have the Fjord in oak and the Dune in birch. Which do you prefer?", "The second one"),
    ],
)
def test_a_short_answer_keeps_its_question(question, answer):
    [line] = holding(summary("I need furniture.", question, answer, "Noted."), answer)
    assert question == line.after


@pytest.mark.parametrize(
    ("texts", "outcome"),
    [
        (("Cancel order 118", "Done"), "Done"),
        (("Please cancel order 118.", "Are you sure?", "Yes", "It has been cancelled."), "cancelled"),
        (("Please cancel order 118.", "It has not been cancelled, as it already left."), "not been"),
        (("Rotate the keys of server 118", "Done."), "Done"),
        (("帮我取消订单118", "已为您取消。"), "已为您取消"),
    ],
)
def test_a_request_never_stands_without_its_outcome(texts, outcome):
    for limit in range(60):
        text = shown(summary(*texts, limit=limit))
        assert outcome in text or "118" not in text
    assert "118" in text


def test_promises_and_rules_are_quoted_with_their_speakers():
    lines = summary("I am really frustrated.", "Sorry. We will refund the fee by Monday.", "Never phone me at work.")
    assert shown(lines).splitlines()[1:] == [
        "User: I am really frustrated.",
        "Assistant: We will refund the fee by Monday.",
        "User: Never phone me at work.",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I need a kettle under 300.", "Sorry, now that I think about it some more, make that 450."),
        ("我想要300元的水壶", "不好意思，我又想了想，还是改成450吧"),
    ],
)
def test_a_corrected_value_never_stands_alone(old, new):
    for limit in range(60):
        lines = summary(old, "OK.", new, "OK.", limit=limit)
        for end in range(len(lines) + 1):
            assert holding(lines[:end], "450") or not holding(lines[:end], "300")
    assert holding(lines, "450")


def test_what_is_pinned_is_left_out():
    texts = ("I need a kettle under 300.", "OK.", "I want a red mug.", "OK.")
    assert [line.text for line in summary(*texts, pinned=[texts[0]])] == ["I want a red mug."]


def test_an_order_number_is_the_last_thing_to_go():
    lines = summary("My order is QX48213.", "Thanks.", limit=30)
    for fold in range(1, 60):
        texts = (f"I need {fold} boxes of Assam tea.", "OK.", *chatter(30, fold))
        lines = summary(*texts, limit=30, previous=lines, start=100 * fold)
    assert "QX48213" in lines[0].text


def test_an_order_number_deep_in_a_huge_message_is_kept():
    assert holding(summary("So it went on. " * 50_000 + "The order is QX48213. Bye.", "OK."), "QX48213")


def test_a_demoted_pin_outlasts_ordinary_facts():
    pin = Line("constraints", "Reply in French", 3, 0, 1e6)
    assert summary("I need a walnut desk.", "OK.", previous=[pin], limit=5, start=2) == (pin,)


def test_demoted_pins_leave_room_for_facts():
    pins = [Line("constraints", f"Avoid {letter * 3}", 3, at, 1e6) for at, letter in enumerate("abcdefghijklmnop")]
    assert holding(summary("I need a walnut desk.", "OK.", previous=pins, limit=40, start=50), "walnut desk")


def test_small_talk_gives_way_to_what_was_asked_for():
    assert holding(summary("I need a walnut desk.", "OK.", *chatter(200), limit=100), "walnut desk")


def test_what_a_narrator_tells_is_kept_and_an_explanation_is_left_to_recall():
    assert holding(summary("*I wait by the gate*", "Old Maren dies before the bell."), "Maren dies")
    assert not holding(summary("Why is the sea salty?", "Rivers carry minerals into it."), "Rivers")


def test_of_a_long_document_the_ends_and_the_whole_rules_are_kept():
    middle = [f"Clause {word} covers the {word} ward." for word in ("north", "south", "east", "west") * 5]
    text = " ".join(["Here is our lease.", *middle[:9], "Tenants must water the ferns.", *middle, "Check the rent."])
    lines = summary(text, "OK.")
    assert len(lines) <= 5
    assert all(holding(lines, part) for part in ("our lease", "ferns", "the rent"))


def test_an_exact_string_outlasts_general_advice():
    advice = [text for thing in ("tidy", "kind", "early", "curious") for text in (f"Always try to be {thing}.", "OK.")]
    assert holding(summary("For queues, I want you to use the prefix 'q_'.", "OK.", *advice, limit=24), "'q_'")


def test_a_value_that_a_pin_has_replaced_is_left_out():
    texts = ("My budget is under 300 euros.", "OK.", "Change my budget to 450 euros.", "OK.")
    assert not holding(summary(*texts, pinned=["My budget is under 450 euros"]), "300")


def test_one_question_asked_of_many_numbers_leaves_room_for_a_figure_in_an_answer():
    days = [text for day in range(40) for text in (f"What can we see on day {day}?", "The castle.")]
    assert holding(summary("Which hotel?", "The Alma. Its door code is 7731.", *days, limit=300), "7731")


def test_each_message_has_a_row_and_work_has_a_heading():
    code = "```python\ndef parse_amount(text):\n    return int(text)\n```"
    lines = summary("My desk is oak. My chair is ash.", "OK.", "Write a parser for sums", code)
    assert shown(lines).splitlines() == [
        ENGLISH["summary.made"],
        "- [code: parse_amount]",
        ENGLISH["summary.facts"],
        "User:",
        "- My desk is oak. My chair is ash.",
        "- Write a parser for sums.",
    ]


@pytest.mark.parametrize("limit", [0, 1, 7, 40, 400])
def test_lines_fit_are_counted_and_can_be_stored(limit):
    lines = summary("I need a desk\nin oak.", "How wide?", "120", "It has been ordered.", *chatter(20), limit=limit)
    assert sum(line.tokens for line in lines) <= limit
    assert all(line.tokens >= o200k(line.text) and "\n" not in line.text for line in lines)
    assert msgspec.json.decode(msgspec.json.encode(lines), type=tuple[Line, ...]) == lines


def test_the_limit_leaves_room_for_turns():
    assert summary_limit(-5) == 0
    assert 500 < summary_limit(1000) < 800
    assert summary_limit(32_000) < summary_limit(128_000) < 32_000
