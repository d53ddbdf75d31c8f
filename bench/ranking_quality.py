"""How well a search ranks the documents that people judged relevant: nDCG@10 on SciFact and Cranfield.

FOLDER holds these for each set, gzipped (docs/measurements/documents.md says where they come from):
  retrieval/SET_documents.jsonl.gz   id, text, and perhaps title
  retrieval/SET_queries.jsonl.gz     text, and relevant: a gain for each id
"""

import argparse
import gzip
import json
import math
from pathlib import Path

from textsim import Corpus, Tokenizer

SETS = ("scifact", "cranfield")


def read_set(folder, name):
    """The documents' texts and ids, and the queries."""
    parts = []
    for part in ("documents", "queries"):
        with gzip.open(folder / f"retrieval/{name}_{part}.jsonl.gz", "rt", encoding="utf-8") as lines:
            parts.append(list(map(json.loads, lines)))
    documents, queries = parts
    texts = [f"{row.get('title', '')}\n\n{row['text']}" for row in documents]
    return texts, [row["id"] for row in documents], queries


def mean_ndcg(queries, rankings):
    def discounted(gains):
        return sum(gain / math.log2(place) for place, gain in enumerate(gains[:10], 2))

    return sum(
        discounted([query["relevant"].get(id, 0) for id in ranking])
        / discounted(sorted(query["relevant"].values(), reverse=True))
        for query, ranking in zip(queries, rankings, strict=True)
    ) / len(queries)


def ndcg(folder, name, stem=None, rank=None, **options):
    texts, ids, queries = read_set(folder, name)
    corpus = Corpus(texts, ids, Tokenizer(stem=stem), **options)
    found = corpus.search([query["text"] for query in queries], rank=rank)
    return mean_ndcg(queries, [found.right[found.left == number] for number in range(len(queries))])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    print("| Ranking | SciFact | Cranfield |\n|---|--:|--:|")
    for rank in (None, "bm25"):
        for stem in (None, "english"):
            figures = " | ".join(f"{ndcg(folder, name, stem, rank):.3f}" for name in SETS)
            print(f"| {'BM25' if rank else 'TF-IDF cosine'}{', with stems' if stem else ''} | {figures} |")


if __name__ == "__main__":
    main()
