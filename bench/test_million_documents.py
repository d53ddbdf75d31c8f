"""Ten neighbours of each of a million documents, from texts to result. This takes minutes."""

import pickle

import pytest
from samples import many_texts
from test_limits import on_linux, peak_bytes

COUNT = 1_000_000
JOB = f"10 neighbours of each of {COUNT:,} documents"
SEARCH = """
import pathlib, pickle, sys, time, textsim
texts = pickle.load(sys.stdin.buffer)
start = time.perf_counter()
found = textsim.Corpus(texts, workers=2).pairs(k=10)
pathlib.Path(sys.argv[1]).write_text(str(time.perf_counter() - start))
assert len(found) > 9 * len(texts)
"""
pytestmark = on_linux


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    report = tmp_path_factory.mktemp("million") / "seconds"
    peak = peak_bytes("-c", SEARCH, report, input=pickle.dumps(many_texts(COUNT)))
    return {"s": float(report.read_text()), "bytes": peak}


def test_time(limit, run):
    limit(f"{JOB}, on two cores", run["s"], 180, "s")


def test_memory(limit, run):
    limit(f"Memory for {JOB}, with their texts", run["bytes"], 4e9, "bytes")
