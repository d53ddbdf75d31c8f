"""Times textsim beside its peers, and prints one table of ratios."""

import gc
import json
import time
from pathlib import Path

import datasets
import pytest

import textsim

ROWS = []


def pytest_addoption(parser):
    for kind, about in datasets.KINDS.items():
        parser.addoption(f"--{kind}", type=Path, metavar="FILE", help=about)
    parser.addoption("--table", type=Path, metavar="FILE.json", help="also save the table's rows")


@pytest.fixture(scope="session")
def dataset(pytestconfig):
    """dataset("names") is the list of strings in the file given as --names, or the built-in stand-in."""

    def load(kind):
        strings = datasets.load(kind, pytestconfig.getoption(kind))
        gc.freeze()  # or the collection before each round would walk the whole data set
        return strings

    return load


def seconds(call, arguments):
    gc.collect()
    start = time.perf_counter()
    result = call(*arguments)
    elapsed = time.perf_counter() - start
    del result  # freed off the clock
    return elapsed


@pytest.fixture
def race(benchmark):
    """Time `ours` and each of `peers` (name: call) in alternation, and keep the best round of each.

    `agree(our_result, peer_result)` asserts that the answers are the same, before any timing. `fresh()`
    makes the argument of `ours` off the clock, so that no round inherits another's index. A peer that does
    only a `peer_share` of the job has its time scaled up.
    """

    def run(job, ours, peers, *, target, agree, fresh=None, rounds=5, peer_share=1.0):
        def arguments():
            return (fresh(),) if fresh else ()

        answer = ours(*arguments())
        for peer in peers.values():
            assert agree(answer, peer()) is not False
        del answer
        best = dict.fromkeys(peers, float("inf"))

        def time_peers():
            for name, peer in peers.items():
                best[name] = min(best[name], seconds(peer, ()) / peer_share)
            prepared = arguments()
            gc.collect()
            return prepared, {}

        benchmark.pedantic(ours, setup=time_peers, rounds=rounds)
        peer = min(best, key=best.get)
        row = {
            "job": job,
            "ours": benchmark.stats["min"],
            "peer": peer,
            "theirs": best[peer],
            "target": target,
        }
        benchmark.extra_info.update(row)
        ROWS.append(row)

    return run


def duration(value):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size or unit == "µs":
            return f"{value / size:.3g} {unit}"
    return None


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    write = terminalreporter.write_line
    write(f"\ntextsim {textsim.__version__}, {textsim.build_info()}\n")
    write("| Job | textsim | Fastest peer | Its time | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for row in ROWS:
        ratio = row["theirs"] / row["ours"]
        target = f"{row['target']:g}×{'' if ratio >= row['target'] else ' (missed)'}"
        times = f"{duration(row['ours'])} | {row['peer']} | {duration(row['theirs'])}"
        write(f"| {row['job']} | {times} | {ratio:.2f}× | {target} |")
    if path := config.getoption("table"):
        path.write_text(json.dumps(ROWS, indent=1) + "\n")
