"""Train the model that tells rules from other talk: `python training/train.py` (needs scikit-learn).

Each file in sentences/ holds the model-labelled examples of one label, one a line.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ctxmode.understand.pins.model import PLAIN, WEIGHTS, features
from ctxmode.understand.pins.segments import sentences
from ctxmode.understand.pins.statements import BINDING

SCALE = 4
SMALLEST = 4  # a feature whose weights are all below this is left out
KEPT_FEATURES = 0.8
PLAIN_TALK = 2.0
MARKED_RULE = 1.4
OPENERS = {
    True: [
        "btw ",
        "ok ",
        "oh and ",
        "also, ",
        "hey, ",
        "and ",
        "well, ",
        "hi, ",
        "thanks. ",
        "so ",
        "Great, ",
        "yes, ",
    ],
    False: ["对了，", "另外", "好的，", "嗯，", "还有，", "你好，", "那", "哦对，", "谢谢，", "行，"],
}
CLOSERS = {True: [" thanks", ", ok", " lol", " please", ".", "!"], False: ["，谢谢", "哈", "啊", "。", "！", "哦"]}


def names(text: str) -> set[str]:
    """The text's features as the weights file spells them."""
    return {feature if isinstance(feature, str) else " ".join(feature) for feature in features(text)}


def variants(text: str, label: str, rng: random.Random) -> Iterator[tuple[set[str], float]]:
    """The sentence as it might be typed, and with features hidden so that no single word decides."""
    english = text.isascii()
    yield names(text), 1.0
    yield names(text.rstrip("?？:：").replace("'", "")), 0.5
    opened = [opener + text for opener in rng.sample(OPENERS[english], 6)]
    closed = [text.rstrip("?？") + closer for closer in CLOSERS[english]]
    for typed in (*opened, *closed, *[text] * 8):
        present = sorted(names(typed))
        hidden = {feature for feature in present if "@" not in feature and rng.random() > KEPT_FEATURES}
        yield set(present) - hidden | {f"unseen {i}" for i in range(len(hidden))}, 0.1
    if label == "other":
        yield names(text.rstrip(".!") + "!"), 0.5
    clauses = [clause for sentence in sentences(text) for clause in sentence]
    if label in BINDING and len(clauses) > 1:
        yield from ((names(clause.strip()), 0.15) for clause in clauses)


def prior(text: str, label: str) -> float:
    """How much an example counts. In use, plain talk and plainly worded rules are commoner than their look-alikes."""
    if PLAIN in features(text):
        return PLAIN_TALK if label in ("other", "ask") else 1.0
    return MARKED_RULE if label in BINDING else 1.0


def main() -> None:
    rng = random.Random(0)
    samples = [
        (present, weight * prior(line, path.stem), path.stem)
        for path in sorted(Path(__file__).with_name("sentences").glob("*.txt"))
        for line in path.read_text("utf-8").splitlines()
        for present, weight in variants(line, path.stem, rng)
    ]
    counts = Counter(feature for present, _, _ in samples for feature in present)
    rows = [
        {f: len(present) ** -0.5 for f in sorted(present) if counts[f] >= 24 and not f.startswith("unseen ")}
        for present, _, _ in samples
    ]
    columns = DictVectorizer()
    model = LogisticRegression(C=10, max_iter=300)
    model.fit(columns.fit_transform(rows), [s[2] for s in samples], sample_weight=[s[1] for s in samples])
    whole = (model.coef_.T * SCALE).round().astype(int).tolist()
    kept = {f: row for f, row in zip(columns.feature_names_, whole, strict=True) if max(map(abs, row)) >= SMALLEST}
    bias = (model.intercept_ * SCALE).round().astype(int).tolist()
    weights = {"labels": model.classes_.tolist(), "scale": SCALE, "bias": bias, "rows": kept}
    WEIGHTS.write_text(
        json.dumps(weights, ensure_ascii=False, separators=(",", ":")).replace("],", "],\n") + "\n", "utf-8"
    )
    print(f"{len(kept)} features, {WEIGHTS.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
