"""An exchange, and the shape that makes any run of messages acceptable to the strictest provider."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from ctxmode.core.events import Block, Said
from ctxmode.core.labels import labels_for
from ctxmode.core.lazy import lazy
from ctxmode.core.messages import INSTRUCTING, Message, calls_of, is_blank, sendable, text_of

Round = tuple[Said, list[Said | None]]
"""An assistant message with the result of each of its calls, None where there is none yet."""


class Exchange(Struct, frozen=True, omit_defaults=True, dict=True):
    """A user message and all that answers it, with the notes attached to it."""

    seq: int
    messages: tuple[Said, ...]
    notes: tuple[Block, ...] = ()

    @lazy
    def question(self) -> Said | None:
        """None where the assistant spoke first."""
        first = self.messages[0]
        return first if first.role == "user" and not is_blank(first.body) else None

    @lazy
    def rounds(self) -> list[Round]:
        """What is sent after the question. Blank replies and results without a call are not."""
        rounds: list[Round] = []
        waiting: dict[str, list[tuple[list[Said | None], int]]] = {}
        for said in self.messages:
            if said.role == "assistant" and not is_blank(_finished_part(said)):
                rounds.append((said, [None] * len(said.calls)))
                for index, call in reversed(list(enumerate(said.calls))):
                    waiting.setdefault(call["id"], []).append((rounds[-1][1], index))
            elif said.role == "tool" and (places := waiting.get(said.body["tool_call_id"])):
                results, index = places.pop()
                results[index] = said
        return rounds

    @property
    def replies(self) -> list[Said]:
        """The messages of its rounds."""
        return [said for reply, results in self.rounds for said in (reply, *results) if said]

    @property
    def answered(self) -> bool:
        """Whether it ends in a reply that calls no tool."""
        return bool(self.rounds) and not self.rounds[-1][1]

    @lazy
    def tokens(self) -> int:
        """Its messages and notes, without stand-ins."""
        return sum(said.tokens for said in self.messages) + sum(note.tokens for note in self.notes)

    @lazy
    def gaps(self) -> int:
        """How many stand-in messages it needs."""
        return (self.question is None) + sum(results.count(None) for _, results in self.rounds)

    @lazy
    def sent(self) -> list[Message]:
        """Its messages in portable shape, starting with a user message. Never changed in place."""
        question = sendable(self.question.body) if self.question else self.stand_in("no question", role="user")
        sent = [prefixed(self.notes, question)]
        for reply, results in self.rounds:
            append(sent, sendable(_finished_part(reply)))
            sent += (sendable(said.body) for said in sorted(filter(None, results), key=lambda said: said.seq))
            for call, result in zip(reply.calls, results, strict=True):
                if result is None:
                    sent.append(self.stand_in("no result", role="tool", tool_call_id=call["id"]))
        return sent

    @lazy
    def flat(self) -> bool:
        """Whether a shallow copy of each sent message is a whole copy."""
        return not any(isinstance(value, dict | list) for message in self.sent for value in message.values())

    def stand_in(self, label: str, **fields: str) -> Message:
        """A message of ours where the shape needs one and the conversation has none."""
        return {**fields, "content": labels_for(text_of(self.messages[0].body))[label]}


def grouped(messages: Iterable[Said]) -> tuple[Exchange, ...]:
    """Messages as exchanges, each reply after its own question."""
    groups: dict[int, list[Said]] = {}
    for said in sorted(messages, key=lambda said: (said.exchange, said.seq)):
        groups.setdefault(said.exchange, []).append(said)
    return tuple(Exchange(seq, tuple(group)) for seq, group in groups.items())


def portable(messages: Sequence[Message]) -> bool:
    """Whether a list already has the shape that we would give it."""
    follows = {"": "su", "s": "u", "u": "a", "a": "u", "t": "ua"}
    last, waiting = "", list[str]()
    for message in messages:
        role = "s" if message["role"] in INSTRUCTING else message["role"][0]
        if role == "t" and message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        elif waiting or role not in follows[last] or is_blank(message):
            return False
        else:
            waiting = [call["id"] for call in calls_of(message)]
        last = role
    return not waiting


def prefixed(blocks: Iterable[Block], message: Message) -> Message:
    """The message with our blocks in front of its own content."""
    text, content = "".join(block.text for block in blocks), message["content"]
    if not text:
        return message
    return message | {"content": text + content if isinstance(content, str) else _parts(text) + content}


def append(messages: list[Message], message: Message) -> None:
    """Add a user or assistant message, joining it to the last one if that has the same role."""
    if not messages or messages[-1]["role"] != message["role"]:
        messages.append(message)
        return
    earlier = messages.pop()
    first, second = earlier.get("content") or "", message.get("content") or ""
    if isinstance(first, str) and isinstance(second, str):
        content: str | list[Message] = "\n\n".join(filter(None, (first, second)))
    else:
        content = _parts(first) + _parts(second)
    lists = {key: old + message[key] for key, old in earlier.items() if type(old) is type(message.get(key)) is list}
    messages.append(earlier | message | lists | {"content": content})


def _finished_part(reply: Said) -> Message:
    return {"role": "assistant", "content": text_of(reply.body)} if reply.partial else reply.body


def _parts(content: str | list[Message]) -> list[Message]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content
