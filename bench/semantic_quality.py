"""How well the semantic measure agrees with people, and how well hybrid search ranks. A missed target fails.

FOLDER holds the files that document_quality.py and ranking_quality.py read, and this one
(docs/measurements/documents.md says where it comes from):
  retrieval/stsb_test.jsonl.gz   left, right, score
"""

import argparse
import sys
from pathlib import Path

from document_quality import lee_correlation, read
from ranking_quality import SETS, mean_ndcg, read_set
from scipy.stats import spearmanr

from textsim import Corpus, Tokenizer


def sentence_correlation(folder, **options):
    """Spearman's correlation between the scores and the human ratings of STS-B's pairs."""
    rows = read(folder / "retrieval/stsb_test.jsonl.gz")
    corpus = Corpus([row[side] for row in rows for side in ("left", "right")], **options)
    scores = [corpus.similarity(2 * number, 2 * number + 1) for number in range(len(rows))]
    return spearmanr(scores, [row["score"] for row in rows]).statistic


def ranking_figures(folder, name, measure):
    """nDCG@10 by the measure and with rank="bm25", both with stems."""
    texts, ids, queries = read_set(folder, name)
    corpus = Corpus(texts, ids, Tokenizer(stem="english"), measure=measure)
    for rank in (None, "bm25"):
        found = corpus.search([query["text"] for query in queries], rank=rank)
        yield mean_ndcg(queries, [found.right[found.left == number] for number in range(len(queries))])


def rows(folder):
    """What is measured, the figures under cosine and under semantic, and the latter's target."""
    measures = ("cosine", "semantic")
    yield "Lee, r", *(lee_correlation(folder, measure=measure) for measure in measures), 0.70
    yield "STS-B, Spearman", *(sentence_correlation(folder, measure=measure) for measure in measures), 0.75
    for name in SETS:
        plain, ranked = zip(*(ranking_figures(folder, name, measure) for measure in measures), strict=True)
        yield f"{name}, nDCG@10", *plain, 0
        yield f'{name}, nDCG@10 with `rank="bm25"`', *ranked, ranked[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder, missed = parser.parse_args().folder, []
    print("| Data | `cosine` | `semantic` |\n|---|--:|--:|")
    for name, cosine, semantic, target in rows(folder):
        print(f"| {name} | {cosine:.3f} | {semantic:.3f} |", flush=True)
        if semantic < target:
            missed.append(f"{name}: the target is {target:.3f}")
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
