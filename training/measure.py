"""Score the shipped weights on messages that they were not trained on: `python training/measure.py`."""

import re
from collections import defaultdict
from pathlib import Path
from time import perf_counter

from ctxmode.understand.entities import Entities
from ctxmode.understand.pins import read


def main() -> None:
    results, seconds, entities = defaultdict(list), defaultdict(list), Entities()
    read("Load the weights，加载词典", (), "", entities)
    for line in Path(__file__).with_name("held_out.txt").read_text("utf-8").splitlines()[1:]:
        language, spans = "English" if line.isascii() else "Chinese", re.findall(r"\[\[(.*?)]]", line)
        start = perf_counter()
        found = read(line.replace("[[", "").replace("]]", ""), (), "", entities).found
        seconds[language].append(perf_counter() - start)
        pinned = " ".join(pin.text for pin in found if pin.slot != "goal")
        if spans:
            results[language, "rules pinned"].append(all(span in pinned for span in spans))
        else:
            results[language, "false pins"].append(bool(pinned))
    for (language, figure), hits in results.items():
        print(f"{language} {figure}: {sum(hits)} of {len(hits)}")
    for language, times in seconds.items():
        print(f"{language} median: {sorted(times)[len(times) // 2] * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
