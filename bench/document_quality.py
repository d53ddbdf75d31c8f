"""How well document scores agree with people's ratings, and tell copied answers from honest ones.

FOLDER holds these, each gzipped (docs/measurements/documents.md says where they come from):
  lee/lee50.jsonl.gz, lee/lee_background.jsonl.gz   id, text
  lee/lee50_human.csv.gz                            id1, id2, similarity
  clough_stevenson.jsonl.gz                         id, text, label, source_id
"""

import argparse
import csv
import gzip
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from textsim import Corpus, Tokenizer
from textsim.documents.measures import MEASURES


def read(path, parse=lambda lines: map(json.loads, lines)):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(parse(lines))


def corpus_of(rows, **options):
    return Corpus([row["text"] for row in rows], [row["id"] for row in rows], **options)


def lee_correlation(folder, background=False, **options):
    """Pearson's r between the scores and the mean human ratings of all pairs."""
    corpus = corpus_of(read(folder / "lee/lee50.jsonl.gz"), **options)
    if background:
        corpus.add_many(row["text"] for row in read(folder / "lee/lee_background.jsonl.gz"))
    ratings = read(folder / "lee/lee50_human.csv.gz", csv.DictReader)
    scores = [corpus.similarity(row["id1"], row["id2"]) for row in ratings]
    return np.corrcoef(scores, [float(row["similarity"]) for row in ratings])[0, 1]


def copying_auc(folder, **options):
    """The area under the ROC curve of each answer's score against its source: copied, or not."""
    rows = read(folder / "clough_stevenson.jsonl.gz")
    corpus, answers = corpus_of(rows, **options), [row for row in rows if row["id"] != row["source_id"]]
    scores = [corpus.similarity(row["id"], row["source_id"]) for row in answers]
    return roc_auc_score([row["label"] != "non" for row in answers], scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder, stemming = parser.parse_args().folder, Tokenizer(stem="english")
    print(
        "| Measure | Lee, r | Lee with stemming and background, r | Copied or not, AUC |\n|---|--:|--:|--:|"
    )
    for measure in MEASURES:
        figures = (
            lee_correlation(folder, measure=measure),
            lee_correlation(folder, background=True, measure=measure, tokenizer=stemming),
            copying_auc(folder, measure=measure),
        )
        print(f"| `{measure}` | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
