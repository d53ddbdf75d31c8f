"""Fits the costs that plan columns and matrices of strings, and prints them beside those in use.

    python bench/fit_pairwise.py [--rounds N]

The seconds are those of textsim/strings/scheduling.py. The others are those of cdist_plan.pxd and lanes.pxd
in textsim/_kernels/pairwise/; they are relative, so U64_WORD_COST sets their unit.
"""

import argparse
import random
import re
import time
from pathlib import Path

import numpy as np

import textsim
from textsim._backend import kernels
from textsim._columns import as_column
from textsim.strings import scheduling
from textsim.strings.metrics import METRICS

KERNELS = Path(__file__).parent.parent / "textsim/_kernels/pairwise"
COLUMNS, COLUMN_LENGTH = 1024, 400  # one tile, so long that the cost of each pair's set-up vanishes
rng = random.Random(1)


def strings(count, length):
    return ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz ", k=length)) for _ in range(count)]


def seconds(rounds, function, *arguments, **options):
    def once():
        start = time.process_time()
        function(*arguments, **options)
        return time.process_time() - start

    return min(once() for _ in range(rounds))


def fit(terms, times):
    """Least squares on the relative errors."""
    weighted = np.array(terms, float) / np.array(times)[:, None]
    return np.linalg.lstsq(weighted, np.ones(len(times)), rcond=None)[0]


def fit_seconds(rounds):
    lengths = [4, 8, 16, 32, 64, 128]
    sides = [(strings(1024, length), strings(1024, length)) for length in lengths]
    times = [seconds(rounds, textsim.distance_matrix, *both, workers=1) / 1024**2 for both in sides]
    pair, cell = fit([(1, length**2) for length in lengths], times)
    left, right = strings(100_000, 10), strings(100_000, 10)
    row = seconds(rounds, textsim.distances, left, right, workers=1) / len(left) - pair - cell * 10**2
    return {"PAIR_SECONDS": pair, "CELL_SECONDS": cell, "PAIRED_ROW_SECONDS": row}


def fit_lane_costs(rounds):
    """In seconds. A group's height picks its lanes: up to 16 rows of 64 bits, 64 of 16, and 256 of one."""
    columns = as_column(strings(COLUMNS, COLUMN_LENGTH))

    def group(height, length, measure="levenshtein"):
        rows, out = as_column(strings(height, length)), np.empty((height, COLUMNS), np.int32)
        arguments = METRICS[measure], False, rows, np.arange(height), columns, 0, COLUMNS, out
        return seconds(rounds, kernels.pairwise.score_matrix, *arguments) / (COLUMNS * COLUMN_LENGTH)

    def single_pair(length):
        left, right = strings(1000, length), strings(1000, length)  # too few for batches
        return seconds(rounds, textsim.distances, left, right, workers=1) / (len(left) * length)

    words, heights = [2, 3, 4, 6], [24, 48, 96, 192, 288]
    (u64_word,) = fit([[count] for count in words], [group(4, 64 * count) for count in words])
    (u16_word,) = fit([[count] for count in words], [group(64, 16 * count) / 4 for count in words])
    bits = fit([(1, height, height**2) for height in heights], [group(256, height) for height in heights])
    single = fit([(1, count) for count in (4, 8, 12, 16)], [single_pair(16 * n) for n in (4, 8, 12, 16)])
    u64_only = group(16, 60) / 4
    return {
        "U64_WORD_COST": u64_word,
        "U16_WORD_COST": u16_word,
        "U64_ONLY_WORD_COST": u64_only,
        "U16_ONLY_WORD_COST": group(64, 16) / 4,
        "INDEL_SAVING": u64_only - group(16, 60, "indel") / 4,
        "BITS_COST": bits[0],
        "BITS_CHARACTER_COST": bits[1],
        "BITS_CACHED_LENGTH": bits[2],
        "SINGLE_PAIR_COST": single[0],
        "SINGLE_PAIR_WORD_COST": single[1],
        "ALL_LANES_WORD_COST": 4 * u16_word,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=15, help="time each job so often, and keep the best")
    rounds = parser.parse_args().rounds
    print(f"{'constant':24}{'in use':>10}{'fitted':>10}")
    for name, value in fit_seconds(rounds).items():
        print(f"{name:24}{getattr(scheduling, name):10.3g}{value:10.3g}")
    source = "".join((KERNELS / name).read_text(encoding="utf-8") for name in ("cdist_plan.pxd", "lanes.pxd"))
    in_use = {name: int(value) for name, value in re.findall(r"^ +([A-Z0-9_]+) = (\d+)", source, re.M)}
    costs = fit_lane_costs(rounds)
    unit = costs["U64_WORD_COST"] / in_use["U64_WORD_COST"]
    for name, cost in costs.items():
        value = unit / cost if name == "BITS_CACHED_LENGTH" else cost / unit  # that one is a divisor
        print(f"{name:24}{in_use[name]:10}{value:10.1f}")


if __name__ == "__main__":
    main()
