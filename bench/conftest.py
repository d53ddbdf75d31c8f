"""Times textsim beside its peers and against its limits. A missed target fails its test."""

import gc
import time

import publish
import pytest

RACES, LIMITS = [], []


def pytest_addoption(parser):
    parser.addoption("--publish", action="store_true", help="write the figures into docs/ and the README")


def pytest_configure(config):
    if config.getoption("publish") and (config.option.keyword or any(".py" in arg for arg in config.args)):
        raise pytest.UsageError("--publish replaces whole tables, so it needs every benchmark")


def pytest_collection_modifyitems(items):
    # A JVM, or a heap that has held a million rows, slows what is timed after it.
    last = ["test_linkage.py", "test_limits.py", "test_spark.py"]
    items.sort(key=lambda item: last.index(item.path.name) if item.path.name in last else -1)


def seconds(call):
    gc.collect()
    start = time.perf_counter()
    result = call()
    elapsed = time.perf_counter() - start
    del result  # freed off the clock
    return elapsed


@pytest.fixture
def race(benchmark):
    """Time `ours` and each of `peers` (name: call) in alternation, and keep the best round of each.

    `agree(our_result, peer_result)` asserts that the answers are the same, before any timing. `fresh()`
    makes the argument of `ours` off the clock, so that no round inherits another's index. A peer that does
    only a `peer_share` of the job has its time scaled up. The README repeats the rows that are `in_readme`.
    """

    def run(job, ours, peers, *, target, agree, fresh=None, rounds=5, peer_share=1.0, in_readme=False):
        def arguments():
            return (fresh(),) if fresh else ()

        answer = ours(*arguments())
        for peer in peers.values():
            assert agree(answer, peer()) is not False
        del answer
        best = dict.fromkeys(peers, float("inf"))

        def time_peers():
            for name, peer in peers.items():
                best[name] = min(best[name], seconds(peer) / peer_share)
            prepared = arguments()
            gc.collect()
            return prepared, {}

        benchmark.pedantic(ours, setup=time_peers, rounds=rounds)
        peer = min(best, key=best.get)
        row = publish.Race(job, benchmark.stats["min"], peer, best[peer], peer_share, target, in_readme)
        RACES.append(row)
        assert not row.missed, f"{job}: {row.ratio:.2f}×, and the target is {target}×"

    return run


@pytest.fixture
def limit():
    """limit(job, measured, most, unit) records a measurement in "s" or "bytes", and fails above `most`."""

    def check(*fields):
        row = publish.Limit(*fields)
        LIMITS.append(row)
        assert not row.missed, row

    return check


def pytest_sessionfinish(session):
    if not session.config.getoption("publish"):
        return
    if len(RACES) + len(LIMITS) != session.testscollected:
        pytest.exit("not published, since a benchmark gave no figure", pytest.ExitCode.TESTS_FAILED)
    publish.write_docs(RACES, LIMITS)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"\n{publish.race_table(RACES)}\n\n{publish.limit_table(LIMITS)}")
