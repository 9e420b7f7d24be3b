"""What users say of themselves: name, phone number, email address, home and work."""

from collections.abc import Mapping, Sequence

from ctxmode.language.analysis import analyse
from ctxmode.language.identifiers import numbers_as_typed, phone_number
from ctxmode.language.labels import labels_for
from ctxmode.language.lexicon import PLAIN_STEMS, STOP_WORDS, root
from ctxmode.language.packs import Cues, cues_by_key, listed, table
from ctxmode.language.sentences import masked, tidy
from ctxmode.language.vocabulary import kinds
from ctxmode.language.words import aligned, has_han, plain, stem, words
from ctxmode.understand.pins.records import Found, Held, Lifetime

_STRENGTH = 0.9
_BACKGROUND_STRENGTH = 0.6
_SENTENCES = 8
_REQUEST = 2_000  # characters in which a request to forget is looked for
_LONGEST = 120  # characters of a fact
_REACH = 120  # characters, from the word of change to the new value
_ASKED = 200  # characters at the end of a reply that may ask for a name
_PREFIX = 3  # digits that a country code may add
_cues = Cues("identity")


def fact(key: str, text: str, strength: float = _STRENGTH) -> Found:
    return Found("identity", key, text, True, strength, Lifetime.USER)


def is_given(clause: str) -> bool:
    """Whether a clause gives the user's name."""
    return bool(_stated_name(clause) or _introduction(clause, ""))


def name(text: str, previous: str, reply: str, held: Held | None) -> Found | None:
    """The name in a statement. `previous` is the statement before it, and `reply` the assistant's last message.

    "I'm Mei" is weaker evidence than "my name is Mei", so it replaces a `held` name only to correct or complete it.
    """
    if stated := _stated_name(text):
        return fact("name", stated)
    said = _introduction(text, reply)
    if not said:
        return None
    if held and held.text.split()[-1] not in said.split()[1:-1] and not _cues.MISNAMED.search(plain(previous)):
        return None
    return fact("name", said)


def answered_name(text: str, reply: str, held: Held | None) -> Found | None:
    """The name with which a message opens, if the `reply` asked for it and it adds to the one that is `held`."""
    match = _cues.BARE_NAME.match(text[:_LONGEST])
    if not match or not _cues.ASKS_NAME.search(plain(reply[-_ASKED:])) or _stated_name(match[0]):
        return None
    given = match["name"]
    parts = words(given)
    is_capitalised = given[0].isupper() and given.split()[-1][0].isupper() and not _is_ordinary(parts[0])
    if not (is_capitalised or parts[0] in listed("identity", "FIRST_NAMES") or has_han(given)):
        return None
    if not STOP_WORDS.isdisjoint(part for part in parts[1:] if len(part) > 1):
        return None
    if held and set(parts) <= set(words(held.text)):
        return None
    return fact("name", labels_for(reply)["name"].format(name=given))


def background(text: str) -> Found | None:
    """Where the user lives or what they do. A later statement of either replaces the earlier."""
    if len(text) > _LONGEST:
        return None
    said = plain(masked(text))
    key = next((key for key, cue in cues_by_key("identity", "ABOUT").items() if cue.search(said)), None)
    return fact(key, tidy(text), _BACKGROUND_STRENGTH) if key else None


def asks_to_forget(text: str) -> bool:
    return bool(_cues.FORGETS.search(plain(text[:_REQUEST])))


def matter_to_forget(text: str) -> str:
    """What a message asks in so many words to have forgotten, whether or not that was ever pinned."""
    requests = (_cues.FORGET_MATTER.search(each.plain) for each in analyse(text).own.sentences[:_SENTENCES])
    return next((request["matter"] for request in requests if request), "")


def forgotten(text: str) -> set[str]:
    """The keys of the facts that a statement asks to have forgotten."""
    said = plain(text)
    if not (request := _cues.FORGETS.search(said)):
        return set()
    named = words(said[request.start() :].replace("email address", "email"))
    return {key for key, names in table("identity", "FACTS").items() if not names.isdisjoint(named)}


def renewed(said: Sequence[str], pins: Mapping[str, Held]) -> Found | None:
    """The contact that the last of a message's statements so far gives anew: "I have a new number, …"."""
    for number in numbers_as_typed(said[-1]):
        value = number[0]
        if "@" not in value and phone_number(value) != value:
            continue
        lead = plain(", ".join((*said[:-1], said[-1][: number.start()])))
        cue = _cues.RENEWS.search(lead, max(0, len(lead) - _REACH))
        qualifiers = cues_by_key("changes", "QUALIFIERS")
        if not cue or any(qualifiers[mark].search(lead, max(0, cue.start() - 12)) for mark in ("@if", "@unchanged")):
            continue
        if "@" in value:
            return fact("email", value)
        held = pins.get("phone")
        if held and (old := phone_number(held.text)) and _are_alike(old, value):
            return fact("phone", held.text.replace(old, value))
        if noun := _cues.PHONE.search(cue[0]):
            return fact("phone", f"{noun[0]} {value}")
    return None


def only_renews(statement: str) -> bool:
    """Whether a statement says nothing but the change and the new value."""
    last = [number for number in numbers_as_typed(statement) if number.end() == len(statement)]
    return bool(last and _cues.RENEWS.match(plain(statement[: last[0].start()])))


def _stated_name(text: str) -> str:
    match = _cues.NAME.search(masked(text))
    return "" if not match or plain(text).endswith(("?", "吗")) else text[match.start() : match.end()]


def _introduction(clause: str, reply: str) -> str:
    """The words with which a clause opens to give a name. "I'm Mei" has the shape of "I'm Canadian"."""
    if known := _cues.KNOWN_NAME.match(aligned(clause)):
        return clause[known.start("words") : known.end("words")]
    match = _cues.INTRODUCTION.match(clause)
    if not match or clause.endswith("?"):
        return ""
    if match["this"] and not (match["more"] or match["greeting"] or " " in match["name"]):
        return ""  # "This is Tom" may be a photo's caption
    first, *rest = plain(match["name"]).split()
    if any(word in STOP_WORDS or word.endswith("'s") for word in rest):
        return ""
    if match["title"] or first in listed("identity", "FIRST_NAMES"):
        return match["words"]
    is_wanted = match["name"][0].isupper() and _cues.ASKS_NAME.search(plain(reply[-_ASKED:]))
    return match["words"] if is_wanted and not _is_ordinary(first) else ""


def _is_ordinary(word: str) -> bool:
    """Whether a word is no name, whatever its capital letter."""
    return (
        word in STOP_WORDS or root(word) in PLAIN_STEMS or stem(word) in kinds() or bool(_cues.INFLECTED.search(word))
    )


def _are_alike(old: str, new: str) -> bool:
    """Whether two numbers are as long as each other, but for a country code."""
    gap = abs(sum(map(str.isdigit, old)) - sum(map(str.isdigit, new)))
    return gap <= (_PREFIX if "+" in plain(old + new) else 0)
