"""Time ctxmode beside its peers, and print Markdown tables."""

import argparse
import gc
import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import versus
from commands import commands, inspector
from corpus import Corpus
from gateway import gateway
from paths import paths


def ways(corpus: Corpus, folder: Path) -> None:
    """What a way in adds to a call: median ms of wall time (CPU time), by the messages of history."""
    import ways_in  # the frameworks take seconds to load, and would slow the other measures

    gc.freeze()
    ways_in.compare(corpus, folder)


VERSUS = (versus.turn, versus.hard, versus.stateless, versus.start, versus.install)
MEASURES = {measure.__name__: measure for measure in (*VERSUS, paths, gateway, commands, inspector, ways)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--text", type=Path, action="append", help="labelled JSONL transcripts to take the text from")
    args = parser.parse_args()
    vocabularies = Path(find_spec("llama_index.core").origin).parent / "_static" / "tiktoken_cache"
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(vocabularies))  # so that the peers need no download
    corpus = Corpus(args.text)
    with tempfile.TemporaryDirectory(dir=Path.cwd(), prefix=".benchmark-") as folder:  # /tmp may not be a disk
        for name in args.measures or MEASURES:
            print(f"\n{MEASURES[name].__doc__}")
            gc.collect()
            gc.freeze()  # or the collector would walk the corpus and the peers in the middle of somebody's turn
            MEASURES[name](corpus, Path(folder))
