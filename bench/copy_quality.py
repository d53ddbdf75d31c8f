"""How well `find_copies` finds labelled passages, copied answers and sources.

FOLDER holds these, each gzipped (docs/measurements/copies.md says where they come from):
  passages/alignment_dev.jsonl.gz, _test   rows of id and text, then pairs: left, right, kind and cases
  clough_stevenson.jsonl.gz                id, text, label, source_id
  reuters21578.jsonl.gz                    text
"""

import argparse
import math
import random
from pathlib import Path

import numpy as np
from document_quality import read
from sklearn.metrics import roc_auc_score

from textsim import find_copies


def alignment_set(folder, half):
    rows = read(folder / f"passages/alignment_{half}.jsonl.gz")
    return {row["id"]: row["text"] for row in rows if "id" in row}, [row for row in rows if "kind" in row]


def overlap(passage, others):
    """The share of a passage's characters, in both texts, that others cover, and how many those are."""
    a, b, c, d = passage
    touching = [other for other in others if other[0] < b and a < other[1] and other[2] < d and c < other[3]]
    left = set(range(a, b)) & {at for other in touching for at in range(*other[:2])}
    right = set(range(c, d)) & {at for other in touching for at in range(*other[2:])}
    return (len(left) + len(right)) / (b - a + d - c), len(touching)


def plagdet(pairs):
    """PAN's measure over (true passages, found passages): their F1, lowered where one is found in pieces."""
    recalled = [overlap(case, found) for cases, found in pairs for case in cases]
    precision = np.mean([overlap(each, cases)[0] for cases, found in pairs for each in found])
    recall, pieces = np.mean([share for share, _ in recalled]), np.mean([n for _, n in recalled if n])
    return 2 * precision * recall / (precision + recall) / math.log2(1 + pieces)


def alignment_quality(folder, half):
    """plagdet of all pairs and of each kind, and the false alarms."""
    texts, pairs = alignment_set(folder, half)
    by_kind = {"all": []}
    for pair in pairs:
        copies = find_copies([texts[pair["left"]]], [texts[pair["right"]]])
        found = [(*each.left_span, *each.right_span) for copy in copies for each in copy.passages]
        for kind in ("all", pair["kind"]):
            by_kind.setdefault(kind, []).append((pair["cases"], found))
    honest = by_kind.pop("none")
    return (
        {kind: plagdet(each) for kind, each in by_kind.items()},
        sum(bool(found) for _, found in honest),
        len(honest),
    )


def copying_auc(folder, template=""):
    """The AUC of each answer's larger share against its source. 70% of the texts start with `template`."""
    rows, rng = read(folder / "clough_stevenson.jsonl.gz"), random.Random(0)
    texts = [f"{template}\n\n{row['text']}" if rng.random() < 0.7 else row["text"] for row in rows]
    copies = find_copies(texts, ids=[row["id"] for row in rows])
    shares = {frozenset(copy[:2]): max(copy[2:4]) for copy in copies}
    answers = [row for row in rows if row["id"] != row["source_id"]]
    scores = [shares.get(frozenset([row["id"], row["source_id"]]), 0) for row in answers]
    return roc_auc_score([row["label"] != "non" for row in answers], scores)


def sources_found(folder, news):
    """How many true sources are listed, of how many, among how many documents."""
    texts, pairs = alignment_set(folder, "test")
    true = {(pair["left"], pair["right"]) for pair in pairs if pair["cases"]}
    lefts = sorted({left for left, _ in true})
    sources = {name: text for name, text in texts.items() if name not in lefts} | dict(enumerate(news))
    sources |= {f"dev/{name}": text for name, text in alignment_set(folder, "dev")[0].items()}
    copies = find_copies(map(texts.get, lefts), sources.values(), ids=lefts, source_ids=sources)
    return len(true & set(zip(copies.left, copies.right, strict=True))), len(true), len(sources)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    by_kind, alarms, honest = alignment_quality(folder, "test")
    print("plagdet:", ", ".join(f"{kind} {figure:.3f}" for kind, figure in by_kind.items()))
    print(f"False alarms: {alarms} of {honest}")
    news = [row["text"] for row in read(folder / "reuters21578.jsonl.gz")]
    template = " ".join(" ".join(news[:5]).split()[:300])
    print(f"AUC: {copying_auc(folder):.3f}; with a template, {copying_auc(folder, template):.3f}")
    print("Sources found: {:,} of {:,}, among {:,} documents".format(*sources_found(folder, news)))


if __name__ == "__main__":
    main()
