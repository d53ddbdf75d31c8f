"""Times the jobs in bench/jobs under an earlier commit and under the installed textsim, in alternation.

Fails if a job gives another answer, or has become slower.
"""

import argparse
import gc
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from jobs import JOBS
from publish import ROOT, amount
from scipy.sparse import issparse

import textsim

AREAS = ["strings", "search", "documents", "commands", "spark"]
NOISE = 1.15  # a job that takes this many times as long has become slower
SMALL_CALL_SECONDS = 50e-6  # what any call may cost on top
LEAST_ROUND_SECONDS = 0.02  # a quicker job is repeated within a round
ROUNDS, ROUNDS_IF_SLOWER = 3, 9


def as_bytes(answer):
    """The answer in pieces, the same under any build that gives the same answer."""
    if isinstance(answer, textsim.Corpus):
        answer = answer.vectors()
    if isinstance(answer, textsim.Matches):
        answer = [answer.left, answer.right, answer.score]
    elif issparse(answer):
        answer = [answer.indptr, answer.indices, answer.data]
    elif hasattr(answer, "__arrow_c_stream__"):
        answer = pd.util.hash_pandas_object(pa.table(answer).to_pandas()).to_numpy()

    if isinstance(answer, list):
        for item in answer:
            yield from as_bytes(item)
    elif isinstance(answer, np.ndarray) and answer.dtype != object:
        yield answer.tobytes()
    else:
        yield repr(answer.tolist() if isinstance(answer, np.ndarray) else answer).encode()


def best_seconds(call):
    gc.collect()
    times = []
    while sum(times) < LEAST_ROUND_SECONDS:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        del answer  # freed off the clock
    return min(times)


def serve():
    """Answer a job's name with a digest of its answer, and an empty line with its time."""
    call = None
    for line in sys.stdin:
        if line.strip():
            call = JOBS[line.strip()]()
            reply = hashlib.sha256(b"\0".join(as_bytes(call()))).hexdigest()
        else:
            reply = best_seconds(call)
        print(json.dumps(reply), flush=True)


def start_worker(package_folder):
    return subprocess.Popen(
        [sys.executable, Path(__file__).resolve(), "--serve"],
        cwd=package_folder,  # Spark's workers import from here first
        env=os.environ | {"PYTHONPATH": str(package_folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def ask(workers, line):
    """Each worker's reply. They work at the same time."""
    for worker in workers:
        print(line, file=worker.stdin, flush=True)
    return [json.loads(worker.stdout.readline() or sys.exit("A job has failed.")) for worker in workers]


def compare(workers, name):
    """Print the job's row, and return whether it has regressed."""
    is_same = len(set(ask(workers, name))) == 1
    before = now = float("inf")
    for number in range(1, ROUNDS_IF_SLOWER + 1):
        before, now = min(before, *ask(workers[:1], "")), min(now, *ask(workers[1:], ""))
        is_slower = now > NOISE * before + SMALL_CALL_SECONDS
        if number >= ROUNDS and not is_slower:
            break
    verdict = "another answer" if not is_same else "slower" if is_slower else ""
    print(f"| {name} | {amount(before)} | {amount(now)} | {now / before:.2f} | {verdict} |", flush=True)
    return bool(verdict)


def build(commit, folder):
    commit = subprocess.check_output(["git", "-C", ROOT, "rev-parse", commit], text=True).strip()
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder]
    subprocess.run([*install, f"git+{ROOT.resolve().as_uri()}@{commit}"], check=True)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", help="a commit, or a folder that holds a compiled textsim package")
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    args = parser.parse_args()
    names = [name for name in JOBS if any(word in name for word in args.words or [""])]
    if not names:
        parser.error("no job's name holds those words")
    with ExitStack() as stack:
        earlier = Path(args.earlier).resolve()
        if not (earlier / "textsim").is_dir():
            earlier = build(args.earlier, stack.enter_context(tempfile.TemporaryDirectory()))
        folders = earlier, Path(textsim.__file__).parents[1]
        workers = [stack.enter_context(start_worker(folder)) for folder in folders]
        print("| Job | Before | Now | Now / before | |\n|---|--:|--:|--:|---|")
        regressed = sum(compare(workers, name) for name in names)
    print(f"\n{regressed} of {len(names)} jobs have regressed.")
    return int(regressed > 0)


if __name__ == "__main__":
    for area in AREAS:
        import_module(f"jobs.{area}")
    sys.exit(serve() if sys.argv[1:] == ["--serve"] else main())
