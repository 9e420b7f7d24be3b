import random
from datetime import UTC, datetime

import pytest

from ctxmode.language.tokens import o200k
from ctxmode.understand.excerpts import View
from ctxmode.understand.forgetting import without
from ctxmode.understand.index import Index
from ctxmode.understand.passage import Passage
from ctxmode.understand.question import Question
from ctxmode.understand.recall import Recall, search
from ctxmode.understand.vectors import Vectors

END = 10**9
MARCH_1 = datetime(2025, 3, 1, 12, tzinfo=UTC).timestamp()


def filler(exchanges):
    pick = random.Random(exchanges).choice
    things = ["weather", "traffic", "football", "garden", "music", "天气", "晚饭"]
    return [f"The {pick(things)} is {pick(['fine', 'odd', 'dull'])}." for _ in range(2 * exchanges)]


def indexed(*texts, speakers=(None, None), seconds=1, vectors=None):
    index = Index(vectors)
    index.add(
        [
            Passage(3 * at, ("user", "assistant")[at % 2], text, o200k(text), speakers[at % 2], MARCH_1 + at * seconds)
            for at, text in enumerate(texts)
        ]
    )
    return index


def recalled(index, text, room=1000, before=END, now=MARCH_1 + 30 * 86_400):
    """What is recalled while the messages from `before` on are in view."""
    found = Recall(Question(text, now), index.before(END)).choose(8000, room, View(range(before, END)))
    assert sum(each.tokens + 4 for each in found) <= max(room, 0)
    assert all(each.seq < before for each in found)
    return [each.text for each in found]


def searched(index, text, limit):
    return search(Question(text), index.before(END), limit)


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("I want to return the blue headphones, order QX48213.", "What was my order number?"),
        ("我想退掉蓝色耳机，订单号 QX48213", "我的订单号是多少"),
        ("我想退掉蓝色耳机，订单号 QX48213", "我的訂單號是多少？"),
    ],
)
def test_a_value_is_recalled(said, question):
    index = indexed(said, "Sorry about that.", "My phone number is 5550001234.", "Noted.", *filler(200))
    assert said in recalled(index, question)[:2]


def test_a_code_is_found_however_it_is_typed():
    index = indexed("Please send back QX48213.", "Will do.", *filler(200))
    assert recalled(index, "Any news on ＱＸ４８２１３?")[0].endswith("QX48213.")


def test_a_slip_of_the_keys_is_forgiven():
    index = indexed("The thermostat is in the hall.", "Noted.", *filler(50))
    assert recalled(index, "wheres the thermsotat")[0] == "The thermostat is in the hall."


def test_a_bare_value_comes_with_its_question_and_its_correction():
    texts = ("Hi", "What is your order number?", "QX48213", "Thanks.", "Sorry, it's QX48218.", "Got it.")
    assert set(recalled(indexed(*texts, *filler(50)), "What was my order number?")) >= {texts[1], texts[2], texts[4]}


@pytest.mark.parametrize("text", ["What is the capital of Peru?", "The weather is fine.", "Can I get a lift?"])
def test_a_message_that_is_new_or_in_view_recalls_nothing(text):
    assert recalled(indexed(*filler(100)), text, before=400) == []


def test_other_forms_of_a_word_and_the_answer_beside_it_are_found():
    index = indexed("Hi", "Have you bought anything for the nursery?", "A pine cot.", "Sweet.", *filler(100))
    assert "A pine cot." in recalled(index, "What did I buy?")


def test_a_message_is_found_by_its_speakers_name():
    index = indexed("I play the cello.", "I play the oboe.", *filler(50), speakers=("Ines", "Omar Haddad"))
    assert {each.speaker for each in searched(index, "Omar", 5)} == {"Omar Haddad"}
    assert searched(index, "What does Ines play?", 1)[0].text == "I play the cello."


@pytest.mark.parametrize("day", ["on March 3rd", "on 3 March 2025", "on 2025-03-03", "3月3号", "三月三日"])
def test_a_date_picks_the_day(day):
    texts = [text for dish in ("soup", "rice", "tacos", "pie", "stew") for text in (f"I cooked {dish}.", "Yum.")]
    index = indexed(*texts, seconds=40_000 + 3_199)
    assert recalled(index, f"What did I cook {day}?")[0] == "I cooked tacos."


def test_yesterday_counts_from_now():
    index = indexed("I cooked soup.", "Yum.", "I cooked rice.", "Yum.", seconds=43_199)
    assert recalled(index, "What did I cook yesterday?", now=MARCH_1 + 86_400)[0] == "I cooked soup."


@pytest.mark.parametrize("day", ["February 31st", "2025-13-45", "0000年0月0日", "99月99号", "May 0000"])
def test_an_impossible_date_is_harmless(day):
    assert "I cooked soup." in recalled(indexed("I cooked soup.", "Yum."), f"What did I cook on {day}?")


def test_a_huge_message_comes_back_as_an_excerpt():
    huge = "Nothing to report here. " * 20_000 + "The boiler was serviced by Halvard. " + "Nor here. " * 20_000
    index = indexed(huge, "OK.")
    for found in (recalled(index, "Who did I say serviced the boiler?", 300)[0], searched(index, "boiler", 1)[0].text):
        assert "serviced by Halvard" in found
        assert len(found) < 600


def test_an_old_message_is_found_by_two_common_words_together():
    others = [f"The {word} is here, take {at}." for at in range(600) for word in ("jacket", "violet")]
    assert searched(indexed("I lost a violet jacket.", *others), "violet jacket", 1)[0].seq == 0


@pytest.mark.parametrize("room", [-1, 0, 5, 20, 100])
def test_any_room_is_kept_to(room):
    found = recalled(indexed(*filler(100)), "What did I say about the garden?", room, before=300)
    assert found or room <= 20


def test_a_search_finds_only_what_matches():
    index = indexed("The spare key is under the fern.", *filler(20))
    assert [each.seq for each in searched(index, "fern", 1)] == [0]
    assert searched(index, "zeppelin", 5) == searched(index, "", 5) == searched(Index(), "fern", 5) == []


def test_an_embedder_finds_other_words_at_a_bounded_cost():
    seen = []

    def embed(texts):
        seen.extend(texts)
        return [[1.0, 3.0 * ("beagle" in text or "pet" in text)] for text in texts]

    index = indexed(*(f"Note {at}" for at in range(5000)), "We adopted a beagle.", "Aww.", vectors=Vectors(embed))
    assert recalled(index, "What pet do I have?")[0] == "We adopted a beagle."
    assert len(seen) < 600


def test_an_excerpt_marks_its_gaps():
    other = "The van was late again. " * 200
    (hit,) = searched(indexed(f"{other}Pets are welcome. Pets travel free. {other}"), "pets", 1)
    assert "Pets are welcome. Pets travel free." in hit.text
    assert hit.text.startswith("[…]\n")
    assert hit.text.endswith("\n[…]")


def test_a_recalled_number_never_comes_without_its_correction():
    index = indexed("The lodger pays 410", "I see.", *(["Nice day", "It is."] * 4), "Sorry, it is 450 now", "Noted.")
    for room in range(80):
        found = recalled(index, "What did I say the lodger pays?", room)
        assert "Sorry, it is 450 now" in found or "The lodger pays 410" not in found
    assert "The lodger pays 410" in found


def test_a_correction_comes_from_any_distance_if_it_shares_a_word_with_the_number():
    index = indexed("I want a kettle. My budget is 300.", "OK.", *filler(40), "Change my budget to 450", "OK.")
    assert "Change my budget to 450" in recalled(index, "What did I say about a kettle?")


def test_an_index_answers_alike_before_filing_after_it_and_after_being_cut_back():
    texts = filler(60)
    grown = indexed(*texts, "The garden has a walrus.", "Odd music.")
    for _ in range(2):
        recalled(grown, "walrus")
    grown.truncate(3 * len(texts))
    for text in ("What did I say about the garden walrus?", "我说过什么天气"):
        assert recalled(grown, text) == recalled(indexed(*texts), text) != []


def test_a_search_under_way_keeps_its_messages_while_others_come_and_go():
    index = indexed("The kiln is hot.", "Mind the glaze.", "The kiln has cooled.", "Open it.")
    corpus = index.before(END)
    said = list(corpus.passages)
    index.add([Passage(100, "user", "A second kiln, and a much longer message about it.", 12)])
    assert list(corpus.holders("kiln")) == [0, 2]
    later = index.before(END)
    index.truncate(6)
    assert (corpus.passages, list(corpus.sizes)) == (said, [each.tokens for each in said])
    assert len(later.passages) == len(later.sizes) == 5
    assert index.before(END).passages == said[:2]


def test_a_forgotten_message_has_the_size_of_its_mark():
    corpus = indexed("The kiln code is 4471. " * 80, "Noted.").before(END)
    veiled = without(corpus, [["kiln", "4471"]], lambda each: True)
    assert list(veiled.sizes) == [each.tokens for each in veiled.passages] == [1, corpus.sizes[1]]
