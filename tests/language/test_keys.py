import random

import pytest

from ctxmode.language.keys import holding, key_of, keys_in, spaced

TEXTS = [
    "We bought two ponies; they're running.",
    "She buys a pony, and ran home",
    "parse_amount() failed for ＱＸ４８２１３",
    "備用鑰匙在花盆底下，OK？",
    "Café crème, naïvely",
    "dying, lying, skies and news",
    "",
]


def test_a_scan_finds_what_an_index_would():
    texts = list(map(spaced, TEXTS))
    for key in set().union(*map(keys_in, texts)):
        assert holding(key, texts) == [at for at, text in enumerate(texts) if key in keys_in(text)], key


@pytest.mark.parametrize(
    ("word", "found"), [("buy", [0, 1]), ("pony", [0, 1]), ("run", [0, 1]), ("amounts", [2]), ("qx48213", [2])]
)
def test_any_form_of_a_word_is_found(word, found):
    assert holding(key_of(word), list(map(spaced, TEXTS))) == found


def test_traditional_characters_are_found_as_simplified_ones():
    assert "钥匙" in keys_in(spaced(TEXTS[3]))


def test_chinese_has_the_same_keys_wherever_in_a_text_it_begins():
    pieces = [*"，。、：；！？（）《》“”—…·-\n ", "钥匙", "花", "備用", "后来", "USB", "3", "ＱＸ４８", "é", "🙂", "_"]
    rng = random.Random(0)
    for _ in range(500):
        text = "在" + "".join(rng.choices(pieces, k=6))
        assert keys_in(spaced(text)) == keys_in(spaced("." * 100 + text)), text
