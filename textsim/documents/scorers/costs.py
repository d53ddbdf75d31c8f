"""The cost model by which `SparseScorer` picks a route and sizes its blocks. It never changes an answer.

`bench/fit_document_costs.py` measures these figures, and prints them beside the ones in use.
"""

from collections.abc import Mapping

# Nanoseconds for each unit of work, by route.
NANOSECONDS: dict[str, dict[str, float]] = {
    # Of one query. Its documents and entries are all those searched; the postings, those in its terms' lists.
    "scan": {"query": 200, "document": 10, "entry": 2},
    "inverted_index": {"query": 200, "document": 1 / 8, "column_entry": 1 / 20, "posting": 2},
    "prefix_filter": {
        "query": 200,
        "lookup": 12,
        "posting": 2.5,
        "hit": 6,
        "hit_bucket": 0.02,
        "candidate_entry": 2,
    },
    "indexing": {"entry": 6},  # of building an inverted index
    # Of one query, after the blocked product has found its candidates. The entries are a mean document's.
    "rescore": {"query": 800, "entry": 18},
    # Of the whole product. Each pair counts its query's common terms, and the rare terms that the two share.
    # A query looks each of its terms up in each tile. The entries are the documents'.
    "blocked_matmul": {"pair": 0.04, "common_term": 0.016, "shared_rare_term": 0.6, "lookup": 3, "entry": 8},
    # Of the matrix's last row.
    "gram_matrix": {"row": 100, "document": 4, "entry": 1 / 16},
}


def nanoseconds(route: str, work: Mapping[str, float]) -> float:
    return sum(each * work[unit] for unit, each in NANOSECONDS[route].items())
