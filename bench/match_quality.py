"""Precision, recall and F1 of each measure on two tables whose true matches are known.

Each row of LEFT takes its best match in RIGHT, as in the exact join. The result is a Markdown table, with
each measure at the default threshold and at the one, in steps of 0.05, that gives the highest F1.

examples:
  python bench/match_quality.py dblp.csv acm.csv --on title --id id --pairs gold.csv
  python bench/match_quality.py a.csv b.csv --on given_name --on surname --id entity
"""

import argparse
from collections import Counter

import numpy as np

from textsim.linkage.keys import (
    DEFAULT_IGNORE,
    DEFAULT_THRESHOLD,
    MEASURES,
    JoinRules,
    combine_keys,
    match_keys,
)
from textsim.readers.streams import read_bytes
from textsim.readers.tables import TableOptions, parse_table

THRESHOLDS = [step / 20 for step in range(20, 0, -1)]


def parse_arguments(argv):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("left", metavar="LEFT")
    parser.add_argument("right", metavar="RIGHT")
    parser.add_argument("--on", action="append", required=True, metavar="COLUMN", help="may be repeated")
    parser.add_argument("--right-on", action="append", metavar="COLUMN")
    parser.add_argument("--ignore", default=",".join(DEFAULT_IGNORE), metavar="LIST")
    parser.add_argument(
        "--id", required=True, metavar="COLUMN", help="in both tables; without --pairs, equal ids match"
    )
    parser.add_argument(
        "--pairs", metavar="TABLE", help="the true matches: a header, then a LEFT id and a RIGHT id a row"
    )
    return parser.parse_args(argv)


def load_side(path, on, id_column):
    table = parse_table(read_bytes(path), path, TableOptions([*on, id_column]))
    *keys, ids = (table.compared(table.position(name)) for name in [*on, id_column])
    return combine_keys(keys, on), ids.to_list()


def quality(scores, correct, true_count, threshold):
    kept = scores >= threshold
    hits = correct[kept].sum()
    return hits / max(kept.sum(), 1), hits / true_count, 2 * hits / (kept.sum() + true_count)


def main(argv=None):
    args = parse_arguments(argv)
    left, left_ids = load_side(args.left, args.on, args.id)
    right, right_ids = load_side(args.right, args.right_on or args.on, args.id)
    if args.pairs:
        pairs = parse_table(read_bytes(args.pairs), args.pairs, TableOptions())
        true = set(zip(pairs.compared(0), pairs.compared(1), strict=True))
    else:
        true = {(id, id) for id in set(left_ids) & set(right_ids) - {None}}
    left_rows, right_rows = Counter(left_ids), Counter(right_ids)
    true_count = sum(left_rows[a] * right_rows[b] for a, b in true)
    if not true_count:
        raise SystemExit("no true match names a row of each table; check --id and the order of the tables")

    print("| Measure | Precision at 0.8 | Recall | F1 | Best threshold | Precision | Recall | F1 |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for measure in MEASURES:
        rules = JoinRules.checked(THRESHOLDS[-1], 1, "inner", measure, args.ignore)
        found = match_keys(left, right, rules).pairs
        rows = zip(found.left, found.right, strict=True)
        correct = np.array([(left_ids[a], right_ids[b]) in true for a, b in rows], dtype=bool)
        at = {threshold: quality(found.score, correct, true_count, threshold) for threshold in THRESHOLDS}
        best = max(THRESHOLDS, key=lambda threshold: at[threshold][2])
        default, tuned = (
            " | ".join(f"{figure:.3f}" for figure in at[threshold]) for threshold in (DEFAULT_THRESHOLD, best)
        )
        print(f"| `{measure}` | {default} | {best:.2f} | {tuned} |")


if __name__ == "__main__":
    main()
