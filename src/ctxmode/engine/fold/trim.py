"""Choosing what a fold keeps. A call and its results always stay or go together."""

from collections.abc import Iterable, Iterator, Sequence

from ctxmode.config.setup import Setup
from ctxmode.engine.budget.budget import SMALLEST
from ctxmode.engine.fold.shorten import cleared, shortened
from ctxmode.engine.log.events import Said
from ctxmode.engine.log.exchange import Exchange, Step, gaps_of, hosts
from ctxmode.engine.log.kinds import Cut
from ctxmode.fitting import first_within
from ctxmode.language.labels import Labels
from ctxmode.messages import Message
from ctxmode.understand.tools.call import Call
from ctxmode.understand.tools.result import Result, repeats

_LATEST = 0.75  # of the room for older steps, in which the latest stay whole


class Trim:
    """The messages of a topic as a fold whittles them down, with what went."""

    def __init__(self, exchanges: Sequence[Exchange], setup: Setup, labels: Labels) -> None:
        self._setup = setup
        self._labels = labels
        *self._earlier, self._current = exchanges
        self.question = self._current.messages[0]
        self.kept = {said.seq: said for exchange in exchanges for said in exchange.messages}
        self.tokens = sum(said.tokens for said in self.kept.values()) + setup.gap * sum(x.gaps for x in exchanges)
        self.evicted: list[Said] = []
        self.calls: list[tuple[Said, Message, Said | None]] = []  # each with its reply and its result
        self._gone: set[int] = set()  # exchanges
        self._results: dict[tuple[int, Cut], Result] = {}

    @property
    def essential(self) -> int:
        """The tokens of the current question and the newest step."""
        return sum(said.tokens for said in self._essentials())

    @property
    def host(self) -> int:
        """The oldest result of the current exchange that stays and can take a note, by seq, or 0. Never the newest."""
        return next((said.seq for said in hosts(self._current.steps[:-1]) if said.seq in self.kept), 0)

    def read(self, result: Said) -> Result:
        """One reading of a tool's result, for its marker and for the record of calls."""
        if (result.seq, result.cut) not in self._results:
            self._results[result.seq, result.cut] = Result(result.body)
        return self._results[result.seq, result.cut]

    def give_up(self, messages: Iterable[Said]) -> None:
        """Evict these. System messages leave in no other way."""
        for said in messages:
            if said.seq in self.kept:
                self.tokens -= self.kept.pop(said.seq).tokens
                self.evicted.append(said)

    def keep_turns(self, turns: int) -> None:
        """Evict all but this many earlier exchanges. A question without a reply counts as part of the next."""
        answered = [index for index, exchange in enumerate(self._earlier) if exchange.steps]
        start = max(answered[-turns:][0] if answered else 0, len(self._earlier) - 2 * turns)
        for exchange in self._earlier[:start]:
            self._drop_exchange(exchange)
        self._earlier = self._earlier[start:]
        for exchange in (*self._earlier, self._current):
            if len(exchange.replies) < len(exchange.messages) - 1:  # blank replies, and results without a call
                sent = {said.seq for said in exchange.replies}
                self._drop(said for said in exchange.messages[1:] if said.seq not in sent)

    def thin(self, target: int) -> None:
        """Approach the target by giving up, oldest first: tool output, earlier tool steps, exchanges, current steps.

        Output that a later call repeats goes first. The latest steps keep theirs.
        """
        old = [step for exchange in self._earlier for step in exchange.steps if step[1]]
        own = self._current.steps[:-1]
        if self.tokens > target:
            self._clear_repeated([*old, *self._current.steps])
        latest = first_within(reversed([*old, *own]), int(_LATEST * (target - self.essential)), self._size)
        for reply, call, result in _outputs([*old, *own][: len(old) + len(own) - len(latest)]):
            if self.tokens > target:
                self._clear(reply, call, result, "cleared")
        for step in old:
            if self.tokens > target:
                self._drop_step(step)
        for exchange in self._earlier[:-1]:
            if self.tokens > target:
                self._drop_exchange(exchange)
        for step in own:
            if self.tokens > target:
                self._drop_step(step)

    def spare_essentials(self, target: int, most: int) -> bool:
        """Near the target by shortening only other messages. If that cannot end within ``most``, change nothing."""
        whole = dict(self.kept)
        essential = self.essential
        if essential <= most:
            self._level(max(target, (2 * essential + most) // 3), {said.seq for said in self._essentials()})
        if self.tokens <= most:
            return True
        for said in whole.values():
            self._swap(said)
        return False

    def squeeze(self, target: int, room: int) -> None:
        """Shorten messages to reach the target, and end within ``room`` whatever it takes.

        The question stays whole if it can. If it cannot, it still gets most of the room.
        """
        if self.tokens <= target:
            return
        first = self.question
        newest = sum(min(said.tokens, SMALLEST) for said in self._essentials() if said is not first)
        newest += self._setup.gap * self._current.gaps
        if first.tokens + newest > room:
            self._swap(
                shortened(first, max(min(room - newest, target), min(SMALLEST, room)), self._setup, self._labels)
            )
        whole = dict(self.kept)
        with_call = {first.seq, *(reply.seq for reply, results in self._current.steps[-1:] if results)}
        for make_room, spare in (
            (self._nothing, with_call),  # an open round's reasoning must go back to its provider whole
            (self._earlier_exchanges, with_call),
            (self._nothing, {first.seq}),
            (self._current_steps, {first.seq}),
        ):
            for seq in self.kept:
                self._swap(whole[seq])
            make_room()
            self._level(target, spare)
            if self.tokens <= room:
                return

    def _clear_repeated(self, steps: Sequence[Step]) -> None:
        newest: dict[int, Said] = {}
        spared = {said.seq for said in self._essentials()}
        for reply, call, result in reversed(list(_outputs(steps))):
            later = newest.setdefault(Call(call).key, result)
            if later is not result and result.seq not in spared and repeats(self.read(later), self.read(result)):
                self._clear(reply, call, result, "repeated")

    def _clear(self, reply: Said, call: Message, result: Said, label: str) -> None:
        if self.kept[result.seq].cut != Cut.CLEARED:
            self.calls.append((reply, call, result))
            self._swap(cleared(result, self.read(result), label, self._setup, self._labels))

    def _size(self, step: Step) -> int:
        reply, results = step
        return sum(self.kept[said.seq].tokens for said in (reply, *results) if said)

    def _level(self, target: int, spare: set[int]) -> None:
        """Shorten the longest messages, all to one length."""
        others = sorted((said for said in self.kept.values() if said.seq not in spare), key=lambda said: said.tokens)
        left = target - (self.tokens - sum(said.tokens for said in others))
        for position, said in enumerate(others):
            said = shortened(said, max(left // (len(others) - position), SMALLEST), self._setup, self._labels)
            self._swap(said)
            left -= said.tokens

    def _nothing(self) -> None:
        pass

    def _earlier_exchanges(self) -> None:
        for exchange in self._earlier:
            self._drop_exchange(exchange)

    def _current_steps(self) -> None:
        for step in self._current.steps:
            self._drop_step(step)

    def _essentials(self) -> list[Said]:
        newest = [said for reply, results in self._current.steps[-1:] for said in (reply, *results) if said]
        return [self.question, *newest]

    def _swap(self, said: Said) -> None:
        self.tokens += said.tokens - self.kept[said.seq].tokens
        self.kept[said.seq] = said

    def _drop(self, messages: Iterable[Said | None]) -> None:
        self.give_up(said for said in messages if said and not said.placed)

    def _drop_step(self, step: Step) -> None:
        reply, results = step
        if reply.seq not in self.kept:
            return
        for call, result in zip(reply.calls, results, strict=True):
            if result is None or self.kept[result.seq].cut != Cut.CLEARED:
                self.calls.append((reply, call, result))
        self.tokens -= self._setup.gap * gaps_of(step)
        self._drop((reply, *results))

    def _drop_exchange(self, exchange: Exchange) -> None:
        if exchange.seq not in self._gone:
            self._gone.add(exchange.seq)
            for step in exchange.steps:
                self._drop_step(step)
            self.tokens -= self._setup.gap * (exchange.question is None)
            self._drop(exchange.messages)


def _outputs(steps: Iterable[Step]) -> Iterator[tuple[Said, Message, Said]]:
    """The results that are worth clearing, each with its reply and its call."""
    for reply, results in steps:
        for call, result in zip(reply.calls, results, strict=True):
            if result and result.tokens > SMALLEST and result.cut != Cut.CLEARED:
                yield reply, call, result
