"""The summary that needs no model: the speakers' own sentences, chosen by what each adds for its size."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ctxmode.language.dates import DAY
from ctxmode.language.labels import Labels
from ctxmode.language.tokens import Count
from ctxmode.understand.content import WORD, Content, content_of
from ctxmode.understand.gist import ASIDE, DECIDED, LASTING, MADE, REFERENCE, RULE, Remark
from ctxmode.understand.passage import Passage
from ctxmode.understand.ranking import ranked
from ctxmode.understand.skimming import Skimmer

DEMOTED = 1e6  # the weight of a pin that lost its place; it is stored

_SHARE = 0.2  # of the room, but at least
_LEAST = 1_400  # tokens, if they are within
_MOST_SHARE = 0.7  # of the room, and at most
_MOST = 10_000  # tokens: a longer summary makes folds slow
_HALF_LIFE = 20_000  # folded tokens after which a line's weight has halved
_CASUAL = 0.2  # of the room: small talk is added only while the summary is below this
_STALE = 0.08  # a line that is worth less for each token repeats later ones, and is small talk too
_READ = 4  # limits' worth of lines are made from the newest messages. Older ones are skimmed, and from
_FADED = 5  # half-lives on only for references
_SPEAKER = 4  # tokens
_REPEATED = 0.1  # what a word is still worth once a later line has it
_ALIKE = 6  # lines that differ only in their numbers; earlier ones count as repeats
_RECENT = 12  # lines in which a correction looks for what it corrects


class Line(Struct, frozen=True, array_like=True):
    """One statement of a summary. It is stored, so its fields are a promise.

    `weight` is the standing of its kind, fading with age. `after` is what the other side had said, and `tokens` counts
    that too. `day` counts from the epoch, and `place` orders one message's lines.
    """

    section: str
    text: str
    tokens: int
    seq: int
    weight: float
    role: str = ""
    after: str = ""
    speaker: str | None = None
    day: int = 0
    place: int = 0


said_order = attrgetter("seq", "place")


class Writer(NamedTuple):
    """What makes lines of a topic's messages."""

    count: Count
    labels: Labels
    skimmer: Skimmer


def summary_limit(room: int) -> int:
    """The most that a summary may take, when `room` tokens are free for it and the kept turns."""
    return max(0, int(min(max(_SHARE * room, _LEAST), _MOST_SHARE * room, _MOST)))


def summarize(
    previous: Sequence[Line],
    folded: Sequence[Passage],
    limit: int,
    writer: Writer,
    pinned: Sequence[str] = (),
    room: int | None = None,
) -> tuple[Line, ...]:
    """The lines that fit `limit`, most valuable first. What `pinned` says is left out.

    Small talk is kept only where it leaves most of the request's `room` free.
    """
    lines = sorted(_faded(previous, sum(each.tokens for each in folded), limit), key=said_order)
    lines += _new_lines(folded, limit, writer)
    contents = [_content(line) for line in lines]
    corrections = _corrections(lines, contents)
    values = _values(lines, contents, "|".join(content_of(pin).spelling for pin in pinned), set(corrections.values()))
    settled = {each.topic for each in map(content_of, pinned) if each.numbers and each.topic}
    for old, new in sorted(corrections.items()):
        if contents[old].topic in settled and not contents[old].codes:
            values.pop(old, None)  # a pin has the new value in the same words
        elif old in values and new in values:
            values[new] = max(values[new], values[old])
            lines[new] = replace(lines[new], weight=max(lines[new].weight, min(lines[old].weight, RULE)))
    kept: dict[int, Line] = {}
    spared = 0 if room is None else max(limit - int(_CASUAL * room), 0)
    for at in _order(lines, values, limit):
        line = lines[at]
        if corrections.get(at) in values and corrections[at] not in kept and not contents[at].codes:
            continue  # an old value never stands alone
        if line.tokens <= limit - spared * (line.weight <= ASIDE or values[at] < _STALE * line.weight):
            kept[at] = line
            limit -= line.tokens
    return tuple(replace(line, place=at) for at, line in kept.items())


def read_ahead(messages: Sequence[Passage], start: int, writer: Writer) -> None:
    """Do for the messages from `start` on what `summarize` would otherwise do for all at once. It changes no result."""
    for said, remarks in writer.skimmer.read_ahead(messages, start):
        for line in _lines(said, remarks, writer):
            _content(line)


def _new_lines(folded: Sequence[Passage], limit: int, writer: Writer) -> list[Line]:
    """The lines of these messages, oldest first."""
    read = writer.skimmer.skim(folded, _READ * limit, _FADED * _half_life(limit))
    found = [_faded(_lines(said, remarks, writer), age, limit) for said, age, remarks in read if remarks]
    return [line for lines in reversed(found) for line in lines]


def _lines(said: Passage, remarks: Sequence[Remark], writer: Writer) -> list[Line]:
    """Their tokens include a guess at what stands before each: a list mark where it opens its message, or a speaker."""
    lines: list[Line] = []
    day = int(said.at // DAY)
    for text, weight, section, after, made in remarks:
        if made:
            text = "[" + ": ".join(filter(None, (writer.labels[f"made.{made.value}"], text))) + "]"
        tokens = writer.count(text) + (not lines if said.role == "user" else _SPEAKER)
        tokens += writer.count(after) + _SPEAKER if after else 0
        lines.append(Line(section, text, tokens, said.seq, weight, said.role, after, said.speaker, day))
    return lines


def _content(line: Line) -> Content:
    return content_of(f"{line.after} {line.text}" if line.after else line.text)


def _half_life(limit: int) -> int:
    return max(_HALF_LIFE, 10 * limit)


def _faded(lines: Sequence[Line], tokens: int, limit: int) -> list[Line]:
    """The lines after so many more tokens have been folded. A reference stays above all that is none."""
    fading = 0.5 ** (tokens / _half_life(limit))
    floors = [REFERENCE / 10 if line.weight >= REFERENCE / 10 else 0.001 for line in lines]
    return [
        line if line.weight >= DEMOTED else replace(line, weight=max(round(line.weight * fading, 3), floor))
        for line, floor in zip(lines, floors, strict=True)
    ]


def _order(lines: Sequence[Line], values: dict[int, float], limit: int) -> list[int]:
    """Most valuable first, except that once former pins hold half the limit, further ones wait for what is left."""
    first = []
    last = []
    room = limit // 2
    for at in ranked(values):
        demoted = lines[at].weight >= DEMOTED
        if demoted and room < 0:
            last.append(at)
        else:
            first.append(at)
            room -= demoted * lines[at].tokens
    return first + last


def _values(lines: list[Line], contents: Sequence[Content], pins: str, correcting: set[int]) -> dict[int, float]:
    """What each line adds to the later ones, for its size. Lines that add nothing are left out."""
    values: dict[int, float] = {}
    known: set[int] = set()
    codes: set[str] = set()
    said: set[str] = set()
    forms: Counter[frozenset[str]] = Counter()
    for at in reversed(range(len(lines))):
        line = lines[at]
        content = contents[at]
        key = line.text if line.section == MADE and ":" in line.text else content.spelling
        if key in said or (content.spelling in pins and at not in correcting):
            continue
        said.update((key, content_of(line.after).spelling))
        gain = (sum(content.worth) - (1 - _REPEATED) * content.worth_of(known)) / WORD
        forms[content.topic] += 1
        if forms[content.topic] > _ALIKE and not content.codes:
            gain *= _REPEATED
        weight = min(line.weight, RULE * 5) if line.weight >= DEMOTED else line.weight
        if weight >= REFERENCE / 10 and content.codes and content.codes <= codes:
            weight = LASTING  # a later line has the reference
        is_whole = weight >= REFERENCE / 10 or line.section in (MADE, DECIDED)  # worth as much in any wording
        values[at] = weight * (0.5 if is_whole else (gain + 0.1) / (line.tokens + 1))
        if line.weight > ASIDE:
            known.update(content.marks)
            codes.update(content.codes)
    return values


def _corrections(lines: Sequence[Line], contents: Sequence[Content]) -> dict[int, int]:
    """For each of the user's lines that a later one corrects, by a cue or with another number, that later one."""
    found = {}
    by_topic: dict[frozenset[str], int] = {}
    own: list[int] = []
    for at, content in enumerate(contents):
        if lines[at].role == "assistant":
            continue
        if content.numbers and content.topic and not content.codes:
            if content.topic in by_topic:
                found[by_topic[content.topic]] = at
            by_topic[content.topic] = at
        if content.corrects and own:
            related = [old for old in own[-16 * _RECENT :] if not content.topic.isdisjoint(contents[old].topic)]
            related.sort(key=lambda old: len(content.topic & contents[old].topic))
            recent = [old for old in own[-_RECENT:] if contents[old].numbers or not content.numbers]
            for old in (related or recent)[-1:]:
                found[old] = at
        own.append(at)
    return found
