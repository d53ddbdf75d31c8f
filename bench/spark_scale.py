"""Joins two large tables on Spark's block path, checks the rows, and prints what a sizing guide needs.

Each right name is two of the names put together. The left side has them misspelt.
"""

import argparse
import json
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
from spark_session import read_parquet, start

import textsim
from textsim import spark


def print_stages(log):
    stages = defaultdict(list)
    for event in map(json.loads, log.read_text().splitlines()):
        if event["Event"] == "SparkListenerTaskEnd":
            stages[event["Stage ID"]].append(event["Task Metrics"])
    print("| Stage | Tasks | Seconds in all | Median | Longest | Rows shuffled | MB shuffled |")
    for stage, tasks in stages.items():
        seconds = [task["Executor Run Time"] / 1e3 for task in tasks]
        written = [task["Shuffle Write Metrics"] for task in tasks]
        rows, size = (
            sum(each[f"Shuffle {unit} Written"] for each in written) for unit in ("Records", "Bytes")
        )
        times = f"{sum(seconds):.1f} | {median(seconds):.1f} | {max(seconds):.1f}"
        print(f"| {stage} | {len(tasks)} | {times} | {rows:,} | {size / 1e6:.0f} |")


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--block-rows", type=int, default=250_000)
    parser.add_argument("--threshold", type=float, default=0.9)
    args = parser.parse_args()

    rng, words = random.Random(1), datasets.load("names")
    names = [" ".join(rng.choices(words, k=2)) for _ in range(args.rows)]
    left = pa.table({"i": range(args.rows), "name": datasets.misspelt(names)})
    right = pa.table({"j": range(args.rows), "name": names})

    (folder / "log").mkdir()
    log = {"enabled": "true", "dir": str(folder / "log"), "compress": "false", "rolling.enabled": "false"}
    with start(folder, {f"spark.eventLog.{name}": value for name, value in log.items()}) as session:
        frames = read_parquet(session, folder / "left", left), read_parquet(session, folder / "right", right)
        began = time.perf_counter()
        joined = spark.fuzzy_join(*frames, "name", threshold=args.threshold, block_rows=args.block_rows)
        joined.write.parquet(str(folder / "joined"))
        print(f"Spark: {time.perf_counter() - began:.1f} s")
    print_stages(next((folder / "log").glob("local-*")))

    ordered = right.sort_by("name")
    began = time.perf_counter()
    expected = textsim.fuzzy_join(left, ordered, "name", threshold=args.threshold, workers=2)
    print(f"One process, two threads: {time.perf_counter() - began:.1f} s")
    assert pq.read_table(folder / "joined").sort_by("i").equals(expected)
    print(f"The same {len(expected):,} rows, of which {expected['j'].null_count:,} have no match")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
