"""Whole commands, beside the scripts that one would otherwise write."""

import csv
import itertools

import pandas as pd
import pytest
from datasets import english_stop_words
from input_files import write_bundle, write_folder, write_pairs
from whole_commands import python

PANDAS_SCORE = """
import sys, numpy, pandas
from rapidfuzz import distance, process
table = pandas.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
table["distance"] = process.cpdist(table.a.tolist(), table.b.tolist(), scorer=distance.Levenshtein.distance)
longest = numpy.maximum(table.a.str.len(), table.b.str.len())
table["distance_similarity"] = 100 - table["distance"] / longest * 100
table.to_csv(sys.argv[2], index=False)
"""
POLARS_SCORE = """
import sys, polars, polars_ds
table = polars.read_csv(sys.argv[1], infer_schema=False)
longest = polars.max_horizontal(polars.col("a").str.len_chars(), polars.col("b").str.len_chars())
table = table.with_columns(distance=polars_ds.str_leven("a", "b"))
table.with_columns(distance_similarity=100 - polars.col("distance") / longest * 100).write_csv(sys.argv[2])
"""
COMPARE = r"""
import csv, pathlib, sys
import pypdfium2
from scipy.sparse import triu
from sklearn.feature_extraction.text import TfidfVectorizer
names = sorted(pathlib.Path(sys.argv[1]).iterdir())
texts = [" ".join(p.get_textpage().get_text_range() for p in pypdfium2.PdfDocument(n)) for n in names]
vectors = TfidfVectorizer(stop_words=sys.argv[2:], token_pattern=r"\w+").fit_transform(texts)
scores = triu(vectors @ vectors.T, 1)
writer = csv.writer(sys.stdout)
writer.writerow(["left", "right", "score"])
for left, right, score in zip(scores.row, scores.col, scores.data):
    if score >= 0.8:
        writer.writerow([names[left], names[right], score])
"""
PAGES = """
import sys
import numpy as np
import pypdfium2
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity
texts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(sys.argv[1])]
scores = np.tril(cosine_similarity(CountVectorizer().fit_transform(texts)), -1)
print("page,original_page")
for page in np.flatnonzero(scores.max(axis=1) >= 0.95).tolist():
    print(page + 1, scores[page].argmax() + 1, sep=",")
"""


def rows_of(*arguments):
    return csv.DictReader(python(*arguments).splitlines())


@pytest.mark.parametrize(
    ("peer", "script", "workers", "target"),
    [("pandas and RapidFuzz", PANDAS_SCORE, 1, 2), ("polars and polars-ds", POLARS_SCORE, 2, 1)],
    ids=["pandas", "polars"],
)
def test_score(race, tmp_path, peer, script, workers, target):
    source, numbers = write_pairs(tmp_path / "pairs", 1_000_000), itertools.count()

    def written(*arguments):
        python(*arguments, path := tmp_path / f"{next(numbers)}.csv")
        return path

    race(
        f"`textsim score`, 1,000,000 pairs from CSV to CSV{', on two cores' * (workers == 2)}",
        lambda: written("-m", "textsim", "score", source, "--workers", workers, "-o"),
        {peer: lambda: written("-c", script, source)},
        target=target,
        agree=lambda ours, theirs: pd.read_csv(ours)["distance"].equals(pd.read_csv(theirs)["distance"]),
        rounds=2,
    )


def test_compare(race, tmp_path):
    write_folder(tmp_path, "pdf", 500, texts_each=16)
    stop_words = english_stop_words()

    def pairs(*arguments):
        return {(row["left"], row["right"]): float(row["score"]) for row in rows_of(*arguments)}

    def same_copies(ours, theirs):
        """Words are split a little differently, so scores vary; what one calls a copy, the other lists."""
        for one, other in ((ours, theirs), (theirs, ours)):
            copies = {pair for pair, score in one.items() if score > 0.95}
            assert len(copies & other.keys()) > 0.98 * len(copies)

    race(
        "`textsim compare`, 500 PDF files, on two cores",
        lambda: pairs("-m", "textsim", "compare", tmp_path, "--threshold", 0.8, "--workers", 2),
        {"pypdfium2 and scikit-learn": lambda: pairs("-c", COMPARE, tmp_path, *stop_words)},
        target=2,
        agree=same_copies,
        rounds=3,
    )


def test_pages(race, tmp_path):
    repeats = write_bundle(bundle := tmp_path / "bundle.pdf", 2400)

    def listed(*arguments):
        return {int(row["page"]) for row in rows_of(*arguments)}

    race(
        "`textsim pages`, a 2,400-page PDF, on two cores",
        lambda: listed("-m", "textsim", "pages", bundle, "--workers", 2),
        {"pypdfium2 and scikit-learn": lambda: listed("-c", PAGES, bundle)},
        target=2.5,
        # The measures differ a little, so they need not agree on the text's own look-alikes.
        agree=lambda ours, theirs: repeats <= ours and repeats <= theirs,
        rounds=3,
        in_readme=True,
    )
