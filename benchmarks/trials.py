"""Puts the stores through trials on real servers, counts their round trips, and prints a Markdown table.

python benchmarks/trials.py [TRIAL ...] [--stores sqlite redis cluster postgres] [--size 0.1]
"""

import argparse
import multiprocessing
import re
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "helpers"))

import ordeals
import servers
from ordeals import converse, exchange

from ctxmode import ContextManager, CtxmodeError
from ctxmode.stores import Snapshot, Version, open_store

KINDS = servers.KINDS | {"redis": partial(servers.Redis, fsync="always")}
TIMEOUT = 10
BUDGET = 8000  # for the long session, so that its history is what is timed, and not a request of a whole window
FACT = "My sister's parrot is called Zanzibar."
QUESTION = "What did I say my sister's parrot is called?"


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def in_new_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        return worker.submit(work, *arguments).result()


def messages(labels):
    pairs = (zip(("user", "assistant"), exchange(str(label)), strict=True) for label in labels)
    return [{"role": role, "content": text} for pair in pairs for role, text in pair]


def peak_megabytes():
    """From /proc, because getrusage gives a new process its parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def turn_seconds(session, label):
    question, reply = exchange(label)

    def turn():
        prepared = session.prepare(question)
        assert prepared.messages
        prepared.record(reply)

    return seconds(turn)


def against_empty(kind, session_for):
    """Median warm turns, taken alternately here and in 20-turn sessions of an empty store, so noise hits both.

    Each side has texts of its own, or the second would find them in the caches.
    """
    with KINDS[kind]() as other, ContextManager(other.fresh_url()) as empty:
        pairs = [
            (turn_seconds(session_for(n // 20), f"t{n}"), turn_seconds(empty.session(f"s{n // 20}"), f"e{n}"))
            for n in range(400)
        ]
    full, base = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    means = [statistics.mean(times) for times in zip(*pairs, strict=True)]
    return f"{full:.2f} / {base:.2f} ms = {full / base:.2f}x ({means[0] / means[1]:.1f}x)"


def writers(kind, server, size):
    turns = round(500 * size)
    count = ordeals.writers(server.fresh_url(), 8, turns)
    yield f"8 processes, {turns} turns each, one session", f"all {count:,} messages in place, no error"


def kills(kind, server, size):
    count = round(100 * size)
    yield f"{count} `kill -9`", f"all {ordeals.kills(server.fresh_url(), count):,} acknowledged are there"


def outages(kind, server, size):
    for name, trouble in {"Server killed": "down", "Server frozen": "frozen", "Disk full": "disk_full"}.items():
        if hasattr(server, trouble):
            _, took = ordeals.outage(server.fresh_url(), getattr(server, trouble), TIMEOUT)
            yield f"{name} in mid-turn, timeout {TIMEOUT} s", f"error in {took:.1f} s, recovers"


def fill(url, count):
    """Create sessions, and return this worker's peak memory after a tenth of them and after all."""
    peaks = []
    with ContextManager(url) as manager, ThreadPoolExecutor(4) as threads:
        converse(manager.session("warm-up"), "0")
        for start in range(0, count, 100):
            list(threads.map(lambda n: manager.session(f"u{n}").extend(messages([n])), range(start, start + 100)))
            peaks.append(peak_megabytes())
    return peaks[len(peaks) // 10], peaks[-1]


def first_answer(url, session, question):
    """How a running worker answers a session that it has not seen: milliseconds, request, and megabytes added."""
    with ContextManager(url, max_tokens=BUDGET) as manager:
        for number in range(5):
            converse(manager.session("warm-up"), str(number))
        before = peak_megabytes()
        started = time.perf_counter()
        request = manager.session(session).prepare(question).messages
        return (time.perf_counter() - started) * 1000, str(request), peak_megabytes() - before


def scale(kind, server, size):
    count = round(100_000 * size)
    url = server.fresh_url()
    name = f"{count:,} sessions"
    yield (
        f"{name}: worker's memory after a tenth, after all",
        "{:.0f}, {:.0f} MB".format(*in_new_process(fill, url, count)),
    )
    with ContextManager(url) as manager:
        converse(manager.session("warm-up"), "1")
        yield f"{name}: warm turn / when empty", against_empty(kind, lambda n: manager.session(f"u{n * count // 20}"))
    yield f"{name}: unseen session", f"{in_new_process(first_answer, url, 'u7', 'Thanks, go on.')[0]:.1f} ms"


def length(kind, server, size):
    count = round(100_000 * size)
    url = server.fresh_url()
    name = f"{count:,} messages"
    with ContextManager(url, max_tokens=BUDGET) as manager:
        session = manager.session("long")
        for start in range(0, count // 2, 100):
            session.extend(messages(range(start, start + 100)))
            session.preview(QUESTION)  # a live session's index grows with it; a worker without one is timed below
            if start == 100:
                session.prepare(FACT).record("What a fine name.")
        yield f"{name}: warm turn / when empty", against_empty(kind, lambda _: session)
    took, request, added = in_new_process(first_answer, url, "long", QUESTION)
    found = "found" if "Zanzibar" in request else "NOT found"
    yield f"{name}: unseen session", f"{took:,.0f} ms, +{added:.0f} MB, {found}"


def bytes_held(kind, server, url):
    """SQLite's closed file, Redis's memory, or PostgreSQL's tables and indexes after a plain VACUUM."""
    if kind == "sqlite":
        return Path(url).stat().st_size
    if kind == "postgres":
        server.admin("VACUUM ctxmode_logs, ctxmode_batches, ctxmode_snapshots, ctxmode_claims", url)
        tables = "pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
        return int(server.admin(f"SELECT sum(pg_total_relation_size(oid)) FROM {tables}", url)[0][0])
    nodes = getattr(server, "nodes", [server])
    return sum(node.admin("MEMORY", "USAGE", key, "SAMPLES", 0) for node in nodes for key in node.admin("KEYS", "*"))


def disk(kind, server, size):
    text = sum(len(message["content"].encode()) for message in messages(range(1000)))
    shapes = ("one session", 1000, False), ("one session, each with an `id`", 1000, True), ("100 sessions", 10, False)
    for shape, turns, named in shapes:
        url = server.fresh_url()
        with ContextManager(url) as manager:
            for number in range(1000):
                converse(manager.session(f"s{number // turns}"), str(number), id=str(number) if named else None)
        extra = f"{(bytes_held(kind, server, url) - text) / 1000:,.0f}"
        yield f"1,000 turns in {shape}: bytes a turn beyond its {text / 1000:.0f} of text", extra


def trips(kind, server, size):
    if kind not in ("redis", "postgres"):
        return
    with closing(servers.Relay(server.fresh_url())) as relay, ContextManager(relay.url) as manager:
        session = manager.session("s")
        counts = []
        for number in range(400):
            question, reply = exchange(str(number))
            before = relay.trips
            turn = session.prepare(question, id=str(number))
            between = relay.trips
            turn.record(reply)
            counts.append((between - before, relay.trips - between))
    means = [statistics.mean(each) for each in zip(*counts[100:], strict=True)]
    yield "Round trips per warm `prepare`, `record` (mean)", "{:.2f}, {:.2f}".format(*means)


def cost(kind, server, size):
    """The store's own commits, then whole turns."""
    url = server.fresh_url()
    record = b"x" * 200
    with closing(open_store(url)) as store:
        versions = [Version("e", 0)]

        def commit(length, count, durable):
            snapshot = Snapshot(length, record * 250) if length % 60 == 0 else None
            store.commit("k", versions[-1], [record] * count, now=1.0, snapshot=snapshot, durable=durable)
            versions.append(versions[-1].after([record] * count))

        pairs = [(seconds(commit, n, 2, False), seconds(commit, n + 2, 1, True)) for n in range(0, 3000, 3)]
    medians = [statistics.median(times) * 1e6 for times in zip(*pairs, strict=True)]
    yield "The store's commit for `prepare`, `record` (median)", "{:,.0f}, {:,.0f} µs".format(*medians)
    with ContextManager(url) as manager:
        converse(manager.session("warm-up"), "0")
        started = time.process_time()
        took = statistics.mean(turn_seconds(manager.session(f"s{n // 10}"), str(n)) for n in range(2000))
        used = (time.process_time() - started) / 2000
    yield "A turn of a 10-turn session (mean): elapsed, worker's CPU", f"{took * 1000:.2f}, {used * 1000:.2f} ms"


TRIALS = {trial.__name__: trial for trial in (writers, kills, outages, scale, length, disk, trips, cost)}


def run(name, kind, size):
    """One trial's rows. A failure becomes a row too, so that the other trials still run."""
    with KINDS[kind]() as server:
        try:
            yield from TRIALS[name](kind, server, size)
        except (AssertionError, CtxmodeError, TimeoutError) as error:
            yield name, f"FAILED: {error}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"any of {', '.join(TRIALS)}; all by default")
    parser.add_argument("--stores", nargs="+", choices=KINDS, default=["sqlite", "redis", "postgres"])
    parser.add_argument("--size", type=float, default=1.0, help="scales writers, kills, scale and length")
    options = parser.parse_args()
    if unknown := set(options.trials) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(sorted(unknown))}")
    table = {}
    for name in options.trials or TRIALS:
        for kind in options.stores:
            for row, result in run(name, kind, options.size):
                table.setdefault(row, {})[kind] = result
                print(f"{kind}: {row}: {result}", file=sys.stderr)
    print(f"| Trial | {' | '.join(options.stores)} |\n|{'---|' * (len(options.stores) + 1)}")
    for row, results in table.items():
        print(f"| {row} | {' | '.join(results.get(kind, 'n/a') for kind in options.stores)} |")


if __name__ == "__main__":
    main()
