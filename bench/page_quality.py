"""How well `textsim pages` pairs re-sent invoices and rescans with their originals, as Markdown tables.

Each seed makes a bundle. The thresholds were tuned on seeds below 100. A missed target is an error.

examples:
  python bench/page_quality.py invoices 101 102 103
  python bench/page_quality.py scans 101
"""

import argparse
import sys
import tempfile
from pathlib import Path

from page_bundles import write_invoices, write_scans

from textsim.pdf import find_duplicates


def search(write, seed):
    """What each page is known to repeat, the kinds of those that were paired with it, and how many others."""
    with tempfile.TemporaryDirectory() as folder:
        known = write(path := Path(folder, "bundle.pdf"), seed)
        rows = find_duplicates(path)
    paired = {
        row.page: row.kind
        for row in rows
        if row.page in known and known[row.page].original == row.original_page
    }
    return known, paired, [row for row in rows if row.page not in paired]


def invoices(seed):
    known, paired, others = search(write_invoices, seed)
    row = {
        "Paired with their own original": f"{len(paired)} of {len(known)}",
        "Other pages listed": len(others),
    }
    return row, len(paired) >= 49 and len(others) <= 5


def scans(seed):
    known, paired, others = search(write_scans, seed)
    rescans = {page for page in known if known[page].how == "rescanned"}
    similar = {page for page, kind in paired.items() if kind == "similar"}
    false = len(similar - rescans) + sum(row.kind != "changed" for row in others)
    row = {
        "Rescans found": f"{len(rescans & paired.keys())} of {len(rescans)}",
        "As similar": len(similar & rescans),
        "Edited pages found": f"{len(paired.keys() - rescans)} of {len(known) - len(rescans)}",
        "False similar": false,
        "Other pages listed": len(others),
    }
    return row, len(rescans & paired.keys()) >= 0.95 * len(rescans) and not false


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle", choices=["invoices", "scans"])
    parser.add_argument("seeds", type=int, nargs="+")
    args, missed = parser.parse_args(), []
    for rank, seed in enumerate(args.seeds):
        row, is_met = {"invoices": invoices, "scans": scans}[args.bundle](seed)
        if not rank:
            print(f"| Seed | {' | '.join(row)} |\n{'|---' * (len(row) + 1)}|")
        print(f"| {seed} | {' | '.join(map(str, row.values()))} |", flush=True)
        missed += [] if is_met else [seed]
    sys.exit(f"missed the target with seeds {missed}" if missed else 0)


if __name__ == "__main__":
    main()
