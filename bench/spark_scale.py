"""Joins large tables on Spark, checks the rows, and prints the time, the shuffle and how they grow.

Each right name is two of the names put together. The left side has them misspelt. Each size gets a new JVM,
and the figures are from Spark's own event log.
"""

import argparse
import json
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
from spark_session import read_parquet, start

import textsim
from textsim import spark


def print_stages(log):
    """Returns the seconds and the shuffled megabytes of all tasks."""
    stages = defaultdict(list)
    for event in map(json.loads, log.read_text().splitlines()):
        if event["Event"] == "SparkListenerTaskEnd":
            stages[event["Stage ID"]].append(event["Task Metrics"])
    print("| Stage | Tasks | Seconds in all | Median | Longest | Rows shuffled | MB shuffled |")
    all_seconds = all_bytes = 0
    for stage, tasks in stages.items():
        seconds = [task["Executor Run Time"] / 1e3 for task in tasks]
        written = [task["Shuffle Write Metrics"] for task in tasks]
        rows, size = (
            sum(each[f"Shuffle {unit} Written"] for each in written) for unit in ("Records", "Bytes")
        )
        times = f"{sum(seconds):.1f} | {median(seconds):.1f} | {max(seconds):.1f}"
        print(f"| {stage} | {len(tasks)} | {times} | {rows:,} | {size / 1e6:.0f} |")
        all_seconds, all_bytes = all_seconds + sum(seconds), all_bytes + size
    print(f"All tasks: {all_seconds:.1f} s, {all_bytes / 1e6:.0f} MB shuffled")
    return all_seconds, all_bytes / 1e6


def measure(count, args, folder):
    rng, words = random.Random(1), datasets.load("names")
    names = [" ".join(rng.choices(words, k=2)) for _ in range(count)]
    left = pa.table({"i": range(count), "name": datasets.misspelt(names)})
    right = pa.table({"j": range(count), "name": names})

    (folder / "log").mkdir(parents=True)
    log = {"enabled": "true", "dir": str(folder / "log"), "compress": "false", "rolling.enabled": "false"}
    with start(folder, {f"spark.eventLog.{name}": value for name, value in log.items()}) as session:
        frames = read_parquet(session, folder / "left", left), read_parquet(session, folder / "right", right)
        began = time.perf_counter()
        joined = spark.fuzzy_join(*frames, "name", threshold=args.threshold, block_rows=args.block_rows)
        joined.write.parquet(str(folder / "joined"))
        print(f"Spark, {count:,} rows a side: {time.perf_counter() - began:.1f} s")
    totals = print_stages(next((folder / "log").glob("local-*")))

    ordered = right.sort_by("name")
    began = time.perf_counter()
    expected = textsim.fuzzy_join(left, ordered, "name", threshold=args.threshold, workers=2)
    print(f"One process, two threads: {time.perf_counter() - began:.1f} s")
    assert pq.read_table(folder / "joined").sort_by("i").equals(expected)
    print(
        f"The same {len(expected):,} rows, of which {expected['j'].null_count:,} have no match\n", flush=True
    )
    return totals


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000])
    parser.add_argument("--block-rows", type=int)
    parser.add_argument("--threshold", type=float, default=0.9)
    args = parser.parse_args()

    totals = []
    for at, count in enumerate(args.rows):
        with ProcessPoolExecutor(1) as process:
            totals.append(process.submit(measure, count, args, folder / str(at)).result())
    if len(totals) > 1:
        seconds, size = (last / first for first, last in zip(totals[0], totals[-1], strict=True))
        rows = args.rows[-1] / args.rows[0]
        print(f"For {rows:g} times the rows: {seconds:.1f} times the task time, {size:.1f} times the bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
