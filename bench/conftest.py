"""Times textsim beside its peers and against its limits. A missed target fails its test."""

import gc
import math
import time
from functools import partial

import publish
import pytest

RACES, LIMITS, CASES = [], [], []


def pytest_addoption(parser):
    parser.addoption("--publish", action="store_true", help="write the figures into docs/ and the README")


def pytest_configure(config):
    if config.getoption("publish") and (config.option.keyword or any(".py" in arg for arg in config.args)):
        raise pytest.UsageError("--publish replaces whole tables, so it needs every benchmark")


def pytest_collection_modifyitems(items):
    # A JVM, or a heap that has held a million rows, slows what is timed after it.
    last = ["test_linkage.py", "test_limits.py", "test_million_documents.py", "test_spark.py"]
    items.sort(key=lambda item: last.index(item.path.name) if item.path.name in last else -1)


def seconds(call):
    gc.collect()
    start = time.perf_counter()
    result = call()
    elapsed = time.perf_counter() - start
    del result  # freed off the clock
    return elapsed


def best_times(rounds, ours, peers, agree, fresh=None, peer_share=1.0):
    """Our time, the fastest peer, its time and its share of the job."""

    def prepared():
        return partial(ours, fresh()) if fresh else ours

    answer = prepared()()
    for peer in peers.values():
        assert agree(answer, peer()) is not False
    del answer
    own, theirs = math.inf, dict.fromkeys(peers, math.inf)
    for _ in range(rounds):
        for name, peer in peers.items():
            theirs[name] = min(theirs[name], seconds(peer) / peer_share)
        own = min(own, seconds(prepared()))
    fastest = min(theirs, key=theirs.get)
    return own, fastest, theirs[fastest], peer_share


class Racer:
    def __init__(self, area):
        self.area = area

    def __call__(self, job, ours, peers, *, target, rounds=5, in_readme=False, **options):
        """Time `ours` and each of `peers` (name: call) in alternation, and keep the best round of each.

        `agree(our_result, peer_result)` asserts that the answers are the same, before any timing. `fresh()`
        makes the argument of `ours` off the clock, so that no round inherits another's index. A peer that
        does only a `peer_share` of the job has its time scaled up. The README repeats rows `in_readme`.
        """
        times = best_times(rounds, ours, peers, **options)
        self._record(publish.Race(job, *times, target, in_readme, self.area))

    def worst(self, job, cases, *, target, rounds=3, in_readme=False):
        """One row for the worst of `cases`: each is a name, and a dict of `ours`, `peers`, `agree`..."""
        rows = {
            name: publish.Race(job, *best_times(rounds, **case), target, in_readme, self.area)
            for name, case in cases.items()
        }
        CASES.append(f"{job}: " + ", ".join(f"{name} {publish.times(rows[name].ratio)}" for name in rows))
        name = min(rows, key=lambda name: rows[name].ratio)
        self._record(rows[name]._replace(job=f"{job} (worst of {len(rows)}: {name})"))

    def _record(self, row):
        RACES.append(row)
        assert not row.missed, f"{row.job}: {row.ratio:.2f}×, and the target is {row.target}×"


@pytest.fixture
def race(request):
    return Racer(request.path.stem.removeprefix("test_"))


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
    terminalreporter.write_line("\n".join(["", *publish.beside_targets(RACES, LIMITS), "", *CASES]))
