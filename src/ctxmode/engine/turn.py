"""One turn, from a message to its request. ``_turn`` has the whole order."""

from collections.abc import Sequence
from itertools import takewhile, zip_longest

from ctxmode.config.names import joined
from ctxmode.engine.brief import Brief, Occasion
from ctxmode.engine.budget.budget import Budget
from ctxmode.engine.budget.frame import set_frame
from ctxmode.engine.budget.modes import choose_mode
from ctxmode.engine.budget.supplies import Supplies
from ctxmode.engine.fold.fold import fold
from ctxmode.engine.fold.summary import look_ahead
from ctxmode.engine.fold.triggers import fold_cause
from ctxmode.engine.log.events import Prepared
from ctxmode.engine.log.state import State, Topic
from ctxmode.engine.log.values import Frame
from ctxmode.engine.notes import notes, recall
from ctxmode.engine.options import Options
from ctxmode.engine.pins import pins
from ctxmode.engine.placement import intake
from ctxmode.engine.placement.filing import Placement
from ctxmode.engine.placement.intake import Incoming
from ctxmode.engine.render import blocks, memory
from ctxmode.engine.transaction import Transaction
from ctxmode.engine.users import notes as elsewhere
from ctxmode.errors import StaleTurnError
from ctxmode.messages import INSTRUCTING, Message

_AT_ONCE = 1_000  # exchanges, or messages of one, that are taken in before a fold


def _turn(tx: Transaction, placement: Placement, options: Options, occasion: Occasion) -> Prepared:
    """The request for a message that has been placed, and whose pins have been read. The caller emits it, or not."""
    name = placement.topic
    scene = intake.scene_of(tx, name)
    pins.expire(tx)
    if occasion is not Occasion.BACKFILL:
        elsewhere.take_back(tx, name)
    before = tx.state.topic(name)
    set_frame(tx, name, scene, options, _frame_to_keep(before, name, options, occasion), placement)

    topic = tx.state.topic(name)
    earlier = options.in_topic(name)
    asks = occasion is Occasion.QUESTION
    supplies = Supplies(tx.setup, scene, topic.exchanges[-1], options, earlier.notes if earlier else (), new=asks)
    budget = Budget(tx, name, scene, supplies, options.ceiling)
    stage = options.stage or (topic.turn.stage if placement.continues and topic.turn else None)
    mode = choose_mode(tx.setup, scene, topic, budget, stage, in_loop=placement.continues)
    brief = Brief(tx, tx.setup, occasion, placement, options, name, scene, before, supplies, budget, mode)

    memory.rebuild_if_stale(brief)
    offers = notes.collect(brief)
    attached = notes.wanted(brief, offers)
    if recall.let_go(brief, blocks.total(attached)):
        attached = notes.wanted(brief, offers)
    if cause := fold_cause(brief, blocks.total(attached)):
        attached = fold(brief, cause, offers)
    else:
        look_ahead(brief)

    last = placement.last or before.exchanges[-1].newest
    tokens = brief.topic.size + blocks.total(attached)
    if occasion in (Occasion.QUESTION, Occasion.STEP):
        budget.check(tokens)
    return Prepared(
        topic=name,
        exchange=last.exchange,
        newest=last.seq,
        mode=mode,
        tokens=tokens,
        reason=placement.reason,
        id=options.id,
        notes=tuple(attached),
        confidence=1.0 if placement.confidence is None else placement.confidence,
        stage=stage,
        version=tx.setup.version,
        listed=options.listed,
    )


def prepare(tx: Transaction, incoming: Sequence[Incoming], options: Options) -> Prepared:
    """Take in messages, and make the request that ends with the last of them."""
    for name in options.include:
        tx.setup.scene(name)
    at = answered_at([each.message for each in incoming])
    past = take_past(tx, incoming[:at], options)
    placement = intake.take(tx, incoming[at], options)
    _settle(tx, [name for name in past if name != placement.topic], options)
    for instruction in incoming[at + 1 :]:
        placement = placement._replace(last=intake.take(tx, instruction, options).last)
    return tx.emit(_turn(tx, placement, options, Occasion.STEP if placement.continues else Occasion.QUESTION))


def repeat(tx: Transaction, exchange: int, options: Options) -> Prepared:
    """Make the request for an exchange's last message once more."""
    name = tx.state.holder(exchange)
    if name is None:
        raise StaleTurnError("This turn has been folded, cleared or rewound. Prepare its message again.")
    last = next(each for each in tx.state.topic(name).exchanges if each.seq == exchange).newest
    placement = Placement(name, "the same message was sent again", continues=True, last=last)
    return tx.emit(_turn(tx, placement, options, Occasion.STEP))


def backfill(tx: Transaction, incoming: Sequence[Incoming], options: Options) -> None:
    """Take in past messages, and fold once at the end."""
    _settle(tx, take_past(tx, incoming, options), options)


def catch_up(tx: Transaction, incoming: Sequence[Incoming], options: Options) -> None:
    """The same, but it folds for any cause that a turn would."""
    for name in take_past(tx, incoming, options):
        _fold_if_due(tx, name, options)


def take_past(tx: Transaction, incoming: Sequence[Incoming], options: Options) -> list[str]:
    """Place past messages and read their pins, and return their topics. The next turn of each makes its one fold."""
    owed = 0
    if options.scene and _reply_is_owed(tx.state):  # it belongs to the last question, whichever scene is named now
        owed = len(list(takewhile(lambda each: each.message["role"] != "user", incoming)))
    names: dict[str, None] = {}
    counts = [tx.setup.tokens(each.message) for each in incoming]  # twice as fast in one go as between other work
    for position, each in enumerate(incoming):
        given = options._replace(scene=None) if position < owed else options
        placement = intake.take(tx, each, given, counts[position])
        topic = tx.state.topic(placement.topic)
        opens = not placement.continues and (placement.inherits or not topic.frame.budget)
        if opens or _is_unwieldy(topic):
            _turn(tx, placement, options, Occasion.BACKFILL)
        names[placement.topic] = None
    return list(names)


def retrace(tx: Transaction, incoming: Sequence[Incoming], options: Options) -> None:
    """Take in past messages turn by turn, so that they fold where they did when each was the last."""
    for each, following in zip_longest(incoming, incoming[1:]):
        placement = intake.take(tx, each, options)
        role = each.message["role"]
        if role == "user" or (role == "tool" and following and following.message["role"] == "assistant"):
            tx.emit(_turn(tx, placement, options, Occasion.REPLAY))


def extend(tx: Transaction, messages: Sequence[Message], options: Options) -> None:
    """Take in a history that the log has never had."""
    backfill(tx, list(map(Incoming, messages)), options)


def answered_at(messages: Sequence[Message]) -> int:
    """The place of the message that is to be answered: the last, but for system messages after it."""
    at = len(messages) - 1
    while at > 0 and messages[at]["role"] in INSTRUCTING:
        at -= 1
    return at


def _settle(tx: Transaction, names: Sequence[str], options: Options) -> None:
    """Fold those of these topics that are far past their budget. Any other waits for its next turn."""
    for name in names:
        topic = tx.state.topic(name)
        if topic.size > 2 * topic.limit:
            _fold_if_due(tx, name, options)


def _fold_if_due(tx: Transaction, name: str, options: Options) -> None:
    if tx.state.topic(name).exchanges:
        _turn(tx, Placement(name, "its past was taken in"), options, Occasion.BACKFILL)


def _is_unwieldy(topic: Topic) -> bool:
    """Whether so much waits to be folded that each further message would be slow to add."""
    last = topic.exchanges[-1].messages if topic.exchanges else ()
    return max(len(topic.exchanges), len(last)) >= _AT_ONCE and topic.size > topic.limit


def _frame_to_keep(topic: Topic, name: str, options: Options, occasion: Occasion) -> Frame | None:
    """The frame that supplies the prompt and tools where the call gives none. A new question starts afresh."""
    if earlier := options.in_topic(name):
        return earlier.frame if earlier.frame.budget else None
    return topic.frame if occasion is not Occasion.QUESTION and topic.frame.budget else None


def _reply_is_owed(state: State) -> bool:
    """Whether the last question has no finished reply yet."""
    if not state.recent:
        return False
    last = state.recent[-1]
    held = (each for each in state.topic(joined(last.scene, last.instance)).exchanges if each.seq == last.seq)
    return not last.reply or any(not each.answered or each.newest.partial for each in held)
