"""Fits the cost model in textsim/documents/scorers/costs.py, and prints it beside the figures in use.

Each route is timed on one thread, on generated collections of many shapes. The fit is by non-negative least
squares on the relative error.

    python bench/fit_document_costs.py [--documents 24000]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import nnls

from textsim.documents.scorers.base import MatchLimits, compiled
from textsim.documents.scorers.blocked_matmul import multiply, plan_matmul
from textsim.documents.scorers.costs import NANOSECONDS
from textsim.documents.scorers.prefix_filter import prefix_searcher
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS, document_frequencies
from textsim.matches import find_in_steps
from textsim.text.ragged import Sequences

QUERIES, MATRIX_ROWS = 512, 128
NEIGHBOURS = MatchLimits(1e-12, 1, 10, "all")
LOW_THRESHOLD, HIGH_THRESHOLD = MatchLimits(0.5, 1, 0, "later"), MatchLimits(0.8, 1, 0, "all")


def collection(count: int, length: int, words: int, skew: float) -> SparseScorer:
    """Documents of about `length` words, by Zipf's law with this exponent."""
    rng = np.random.default_rng(count + length)
    offsets = np.concatenate([[0], rng.integers(length // 2, length * 3 // 2 + 1, count).cumsum()])
    odds = np.arange(1.0, words + 1) ** -skew
    terms = rng.choice(words, offsets[-1], p=odds / odds.sum()).astype(np.int32)
    rows = Sequences(offsets, terms).counted(words)
    return SparseScorer(rows, document_frequencies(rows, words), count, WEIGHTINGS["tfidf"], "cosine", 1)


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.process_time_ns()
    call(*arguments)
    return time.process_time_ns() - start


def timings(scorer: SparseScorer) -> Iterator[tuple[str, dict[str, float], float]]:
    """Each route's name, its units of work, and the nanoseconds that they took."""
    kernels, documents, count = compiled.sparse, scorer.documents, len(scorer.documents)
    queries = scorer.weigh(scorer.rows.take(np.arange(QUERIES)))

    def per_query(
        search: Callable[..., Any], source: object, limits: MatchLimits, size: int = QUERIES
    ) -> float:
        block = partial(search, source, limits)
        return min(timed(find_in_steps, block, size, size, 1) for _ in range(2)) / size

    scan = kernels.SparseSearcher(documents, "cosine")
    yield "scan", scan.work, per_query(scan.search, queries, NEIGHBOURS, 8)
    index = kernels.SparseSearcher(documents, "cosine", "inverted_index")
    yield "inverted_index", index.work, per_query(index.search, queries, HIGH_THRESHOLD)
    yield (
        "indexing",
        {"entry": documents.entry_count},
        timed(kernels.SparseSearcher, documents, "cosine", index.route),
    )
    for limits in (LOW_THRESHOLD, HIGH_THRESHOLD._replace(among="later")):
        prefixes = prefix_searcher(documents, documents, scorer.frequencies, "cosine", limits, 1)
        yield "prefix_filter", prefixes.work, per_query(prefixes.search, documents, limits, count)

    shares, limits = scorer.frequencies / count, NEIGHBOURS._replace(among="others")
    if plan := plan_matmul(shares, shares, (count, count), limits):
        matmul = kernels.BlockedMatmul(
            documents, documents, scorer.frequencies, plan.common_terms, plan.fine_columns, "cosine", limits
        )
        yield "blocked_matmul", plan.work, timed(multiply, matmul, plan.tile_size, limits, 1, None)
        if not matmul.unresolved():
            work = {"query": 1, "entry": documents.entry_count / count}
            yield "rescore", work, per_query(index.finish, matmul, limits)

    size = min(count, 3000) // MATRIX_ROWS * MATRIX_ROWS
    rows, out = scorer.rows.take(np.arange(size)), np.ones((size, size))
    frequencies = document_frequencies(rows, len(scorer.frequencies) - 1)
    matrix = kernels.GramMatrix(scorer.weigh(rows), "cosine", frequencies)
    work = {"row": 1, "document": size, "entry": len(rows.terms)}
    yield "gram_matrix", work, timed(matrix.fill, out, size - MATRIX_ROWS, size) / MATRIX_ROWS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--documents", type=int, default=24_000, help="in the largest collection, at least 4096"
    )
    largest = parser.parse_args().documents
    samples = defaultdict(list)
    for shape in product([largest // 8, largest // 3, largest], [8, 40, 150], [3000, 60_000], [0.6, 1.0]):
        for route, work, taken in timings(collection(*shape)):
            samples[route].append([work[unit] / taken for unit in NANOSECONDS[route]])
    print(f"{'route':16}{'unit':18}{'ns in use':>10}{'ns fitted':>10}")
    for route, in_use in NANOSECONDS.items():
        rows = np.array(samples[route])
        fitted = nnls(rows, np.ones(len(rows)))[0]
        for (unit, old), new in zip(in_use.items(), fitted, strict=True):
            print(f"{route:16}{unit:18}{old:10.4g}{new:10.4g}")
        old, new = (np.median(abs(rows @ model - 1)) for model in (list(in_use.values()), fitted))
        print(f"{route:16}{'(median error)':18}{old:10.0%}{new:10.0%}")


if __name__ == "__main__":
    main()
