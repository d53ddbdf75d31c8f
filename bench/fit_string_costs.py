"""Fits the costs by which the string index picks its routes, and prints them beside those in use.

    python bench/fit_string_costs.py [--rounds N] [--ghz CLOCK]

They are those of textsim/_kernels/string_index/cost_model.pxd. Each step is timed alone, by forcing its route
or switching off the traits that would skip it, on random strings that match nothing.
"""

import argparse
import random
import re
import time
from functools import partial
from itertools import combinations_with_replacement, product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from textsim import StringIndex
from textsim.strings.metrics import METRICS

COST_MODEL = Path(__file__).parent.parent / "textsim/_kernels/string_index/cost_model.pxd"
LETTERS = "abcdefghijklmnopqrstuvwxyz"
TILE_ITEMS = 256
rng = random.Random(1)


def strings(count, length, letters=LETTERS):
    return ["".join(rng.choices(letters, k=length)) for _ in range(count)]


def new_index(choices, route, measure="levenshtein", **traits):
    with patch.dict(METRICS, {measure: METRICS[measure]._replace(**traits)}):
        index = StringIndex(choices, measure=measure, workers=1)
    index._forced_route = route
    return index


def best_cycles(rounds, hertz, call):
    def once():
        start = time.process_time()
        call()
        return time.process_time() - start

    call()  # which builds the tables of an index that is used again
    return hertz * min(once() for _ in range(rounds))


def fit(names, terms, cycles):
    """Least squares on the relative errors. Terms after the named ones are costs that no route avoids."""
    weighted = np.array(terms, float) / np.array(cycles)[:, None]
    return dict(
        zip(names.split(), np.linalg.lstsq(weighted, np.ones(len(cycles)), rcond=None)[0], strict=False)
    )


def pair_cycles(measure, length, timed, count=200):
    index = new_index(strings(count, length), "linear_scan", measure, length_bound=False)
    # With k, the limit on the edits stays too high to end a comparison early.
    return timed(partial(index.search, strings(count, length), k=1)) / count**2


def fit_pairs(timed):
    short, long = [8, 16, 32, 48, 64], [100, 250, 400, 600, 1100, 1600]
    terms = [(1, 2 * length, 0) for length in short] + [(1, 0, 2 * length) for length in short]
    cycles = [pair_cycles(measure, n, timed) for measure in ("levenshtein", "jaro_winkler") for n in short]
    fitted = fit("PAIR_CYCLES EDIT_CHARACTER_CYCLES JARO_CHARACTER_CYCLES", terms, cycles)
    cycles = [pair_cycles("levenshtein", n, timed, 20) - fitted["PAIR_CYCLES"] for n in long]
    return fitted | fit("LONG_COLUMN_CYCLES LONG_STRIP_CYCLES", [(n, n * (n // 512)) for n in long], cycles)


def fit_bit_slices(timed):
    terms, cycles, tiles = [], [], 8
    for length, edits in product([32, 64, 128], [2, 6, 12]):
        # The strings differ only at their ends, so no tile is left early.
        start, end = strings(1, length - edits - 3)[0], edits + 3
        choices = [start + text for text in strings(tiles * TILE_ITEMS, end)]
        queries = [start + text for text in strings(100, end, LETTERS.upper())]
        index = new_index(choices, "bit_sliced", count_bound=False)
        terms.append((length * (edits + 1), length))
        cycles.append(timed(partial(index.search, queries, max_distance=edits)) / (len(queries) * tiles))
    return fit("SLICED_CELL_CYCLES SLICED_COLUMN_CYCLES", terms, cycles)


def fit_count_filter(timed):
    lengths, tiles = [8, 12, 16, 24, 32], 200
    cycles = []
    for length in lengths:
        index, queries = new_index(strings(tiles * TILE_ITEMS, length), "count_filter"), strings(1000, length)
        cycles.append(timed(partial(index.search, queries, max_distance=1)) / (len(queries) * tiles))
    return fit("FILTER_TILE_CYCLES FILTER_BITMAP_CYCLES", [(1, length) for length in lengths], cycles)


def fit_pass_join(timed):
    terms, cycles, count = [], [], 10_000
    for (edits, probes), entries in product({1: 2, 2: 5, 3: 8, 4: 13}.items(), [1, 100]):
        # Each query shares its first segment with so many choices, whose signatures then rule them out.
        size = 40 // (edits + 1)
        starts = strings(count // entries, size) * entries
        choices, queries = ([start + strings(1, 40 - size)[0] for start in starts] for _ in range(2))
        search = partial(new_index(choices, "pass_join").search, max_distance=edits)
        # Each search builds its own segment tables, as one of a single query does too.
        cycles.append((timed(partial(search, queries)) - timed(partial(search, queries[0]))) / count)
        terms.append((probes, entries, 1))
    return fit("PROBE_CYCLES ENTRY_CYCLES", terms, cycles)


def fit_linear_scan(timed):
    terms, cycles = [], []
    for length, count in product([8, 16, 32], [1, 8, 64]):
        index = new_index(strings(20_000, length), "linear_scan")
        terms.append((1, length, count))
        cycles.append(timed(partial(index.search, strings(count, length), threshold=1)) / len(index))
    return fit("READ_CHOICE_CYCLES READ_CHARACTER_CYCLES UPPER_BOUND_CYCLES", terms, cycles)


def fit_building(timed):
    def build(choices):
        new_index(choices, "count_filter").search("", threshold=1)

    shapes = list(product([100, 1000, 50_000], [8, 16, 32]))
    cycles = [timed(partial(build, strings(count, length))) for count, length in shapes]
    terms = [(1, count, count * length) for count, length in shapes]
    return fit("BUILD_CYCLES BUILD_CHOICE_CYCLES BUILD_CHARACTER_CYCLES", terms, cycles)


def fit_matrix(timed):
    terms, cycles, length = [], [], 16
    percent = pair_cycles("levenshtein", length, timed) / 100
    for few, many in combinations_with_replacement([1, 4, 16, 64, 256, 1024], 2):
        index = new_index(strings(many, length), "matrix")
        terms.append((1, percent * few * many, percent * many, percent * few))
        cycles.append(timed(partial(index.search, strings(few, length), threshold=1)))
    return fit(
        "MATRIX_CALL_CYCLES MATRIX_PAIR_PERCENT MATRIX_THIN_PERCENT MATRIX_WIDE_PERCENT", terms, cycles
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=15, help="time each job so often, and keep the best")
    parser.add_argument("--ghz", type=float, default=3.5, help="the processor's clock (default: %(default)s)")
    args = parser.parse_args()
    timed = partial(best_cycles, args.rounds, args.ghz * 1e9)
    in_use = dict(re.findall(r"^ +([A-Z_]+) = ([\d_]+)", COST_MODEL.read_text(encoding="utf-8"), re.M))
    print(f"{'constant':24}{'in use':>10}{'fitted':>12}")
    steps = (
        fit_pairs,
        fit_bit_slices,
        fit_count_filter,
        fit_pass_join,
        fit_linear_scan,
        fit_building,
        fit_matrix,
    )
    for step in steps:
        for name, value in step(timed).items():
            print(f"{name:24}{int(in_use[name]):10}{value:12.1f}")


if __name__ == "__main__":
    main()
