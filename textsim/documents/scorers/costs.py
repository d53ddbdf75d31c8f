"""The cost model by which `SparseScorer` picks a route and sizes its blocks. It never changes an answer.

`bench/fit_document_costs.py` measures these figures, and prints them beside the ones in use.
"""

from collections.abc import Mapping

# Nanoseconds for each unit of work, by route.
NANOSECONDS: dict[str, dict[str, float]] = {
    # Of one query. Its documents and entries are all those searched; the postings, those in its terms' lists.
    "scan": {"query": 200, "document": 10, "entry": 2},
    "inverted_index": {"query": 200, "document": 1 / 8, "column_entry": 1 / 20, "posting": 2},
    "prefix_filter": {"query": 1000, "prefix_term": 20, "posting": 0.7},
    # Of one query, after the blocked product has found its candidates.
    "rescore": {"query": 3000},
    # Of one pair, from a document's mean numbers of terms, and the rare terms that two share on average.
    "blocked_matmul": {"pair": 0.08, "common_term": 0.026, "term": 0.004, "shared_rare_term": 1.1},
    # Of the matrix's last row.
    "gram_matrix": {"row": 100, "document": 4, "entry": 1 / 16},
}


def nanoseconds(route: str, work: Mapping[str, float]) -> float:
    return sum(each * work[unit] for unit, each in NANOSECONDS[route].items())
