"""What the conversation so far says about the next message."""

from collections.abc import Sequence
from math import log

from ctxmode.understand.routing.reading import REPLY, TELLING, Question, Reader
from ctxmode.understand.routing.records import MAIN, Past, Scores, add

_MEMORY = 4  # how many exchanges rank the rivals of the active scene


def hindsight(reader: Reader, scene: str, run: Sequence[Past]) -> Scores:
    """Log-odds of where the last exchange belonged, now that its reply is known. The likeliest scene has 0.

    ``run`` holds the unbroken run of exchanges in the active ``scene``, newest first. Only the words that the reply
    adds count: one that repeats the user is no second witness.
    """
    if not run or run[0].confidence >= 1:
        return {scene: 0.0}
    last, asked = run[0], reader.question(run[0].question)
    if asked.ruled:
        return {scene: 0.0}
    rivals, said = dict(asked.scores), set(asked.known)
    for past in run[1:_MEMORY]:
        question, reply = reader.question(past.question), reader.reply(past.reply)
        add(rivals, question.scores)
        add(rivals, reply.scores)
        said.update(question.known, reply.known)
    rivals.pop(scene, None)
    confidence = max(last.confidence, 0.5)
    floor = -log(confidence / (1 - confidence)) - max(rivals.values(), default=0.0)
    belief = {scene: 0.0} | {name: floor + score for name, score in rivals.items()}
    for word, known in reader.reply(last.reply).known.items():
        if word not in said:
            for name, score in known.scores.items():
                belief[name] = belief.get(name, floor) + REPLY * score
    best = max(belief.values())
    return {name: score - best for name, score in belief.items()}


def familiar(reader: Reader, question: Question, recent: Sequence[Past]) -> Scores:
    """Log-odds for the scenes that have lately used the message's words.

    Such a word speaks for them as much as for any scene, unless it names a topic. A word that no card has counts
    only in a message that goes back: "back to the kettle".
    """
    details = question.details if question.returns else question.details & question.known.keys()
    used: dict[str, set[str]] = {}
    for past in recent if details else ():
        if past.scene != MAIN:
            asked, answered = reader.question(past.question).words, reader.reply(past.reply).words
            used.setdefault(past.scene, set()).update(details & asked, details & answered)
    scores: Scores = {}
    for scene, words in used.items():
        for word in sorted(words):
            known = question.known[word].scores if word in question.known else {}
            full = max(*known.values(), TELLING * question.returns, 0.0)
            scores[scene] = scores.get(scene, 0.0) + full - known.get(scene, 0.0)
    return scores
