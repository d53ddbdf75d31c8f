"""The cost model by which `SparseScorer` picks a route and sizes its blocks. It never changes an answer.

`bench/fit_document_costs.py` measures these figures, and prints them beside the ones in use.
"""

from collections.abc import Mapping

# Nanoseconds for each unit of work, by route.
NANOSECONDS: dict[str, dict[str, float]] = {
    # Of one query. Its documents and entries are all those searched; the postings, those in its terms' lists.
    "scan": {"query": 200, "document": 5, "entry": 1.4},
    "inverted_index": {"query": 240, "document": 1 / 20, "column_entry": 1 / 25, "posting": 2.6},
    # The hits are the documents that meet the second bound, and the candidates those that pass it.
    "prefix_filter": {
        "query": 100,
        "lookup": 8,
        "posting": 1.8,
        "hit": 8,
        "hit_bucket": 0.06,
        "candidate_entry": 2,
    },
    "indexing": {"entry": 8},  # of building an inverted index
    # Of one query, after the blocked product has found its candidates. The entries are a mean document's.
    "rescore": {"query": 400, "entry": 28},
    # Of the whole product. Each pair counts its query's common terms, and the rare terms that the two share.
    # A query looks each of its terms up in each tile. The entries are the documents'.
    "blocked_matmul": {"pair": 0.06, "common_term": 0.02, "shared_rare_term": 0.75, "lookup": 3, "entry": 20},
    # Of the matrix's last row.
    "gram_matrix": {"row": 100, "document": 4, "entry": 1 / 16},
}


def nanoseconds(route: str, work: Mapping[str, float]) -> float:
    return sum(each * work[unit] for unit, each in NANOSECONDS[route].items())
