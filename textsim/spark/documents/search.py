"""What one task of `similar_documents` does: it searches a pair of blocks of vectors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textsim._clustering import Positions
from textsim.documents.scorers.sparse import SparseScorer
from textsim.matches import MatchArrays
from textsim.spark.block_pairs import BlockPair, RecordBatches, search_in_slices
from textsim.spark.documents.prefix_shards import PairFilter
from textsim.spark.vectors import Vectors

_SAMPLED = 300  # documents of each block


@dataclass(frozen=True)
class DocumentSearch:
    weighting: str
    measure: str
    threshold: float | None
    k: int | None

    def __call__(
        self, pair: BlockPair, vectors: Vectors, is_wanted: PairFilter | None = None
    ) -> RecordBatches:
        first, second = pair
        scorer, ids = vectors.scorer(self.weighting, self.measure), vectors.items["id"].combine_chunks()
        # In the order of their ids, positions break ties as ids do.
        order = pc.sort_indices(ids).to_numpy().astype(np.int64)
        ranks, blocks = np.argsort(order), vectors.items["block"].to_numpy()[order]
        for one, other in {(first, second), (second, first)} if self.k else {(first, second)}:
            queries, choices = order[blocks == one], order[blocks == other]
            if not len(queries) or not len(choices):
                continue
            if self.k:
                found = self._best(scorer, queries, choices, self.k + (one == other))
            else:
                found = self._all(scorer, queries, choices, ranks, one == other)
            for pairs in found:
                left, right, score = pairs.take(is_wanted(pairs.left, pairs.right)) if is_wanted else pairs
                yield pa.RecordBatch.from_pydict(
                    {"left": ids.take(left), "right": ids.take(right), "score": score}
                )

    def _best(
        self, scorer: SparseScorer, queries: Positions, choices: Positions, k: int
    ) -> Iterator[MatchArrays]:
        """Among a block's own documents, `k` has room for each to find itself."""

        def search(start: int, stop: int) -> MatchArrays:
            return scorer.match(queries[start:stop], choices, self.threshold, k)

        for found in search_in_slices(search, len(queries), k):
            left, right = queries[found.left], choices[found.right]
            yield MatchArrays(left, right, found.score).take(left != right)

    def _all(
        self, scorer: SparseScorer, queries: Positions, choices: Positions, ranks: Positions, same_block: bool
    ) -> Iterator[MatchArrays]:
        """Each pair once, with the lower id on the left."""
        if same_block:  # which is all that the scorer holds
            queries = choices = np.arange(len(queries))

        def search(start: int, stop: int) -> MatchArrays:
            if same_block and stop - start == len(queries):
                return scorer.pairs(self.threshold, None)
            return scorer.match(queries[start:stop], choices, self.threshold, None)

        for found in search_in_slices(search, len(queries), self._matches_each(scorer, queries, choices)):
            if same_block:
                found = found.take(found.left < found.right)
            one, other = queries[found.left], choices[found.right]
            is_lower = ranks[one] < ranks[other]
            yield MatchArrays(np.where(is_lower, one, other), np.where(is_lower, other, one), found.score)

    def _matches_each(self, scorer: SparseScorer, queries: Positions, choices: Positions) -> int:
        """An estimate for a mean query. Each slice of queries builds an index, so few slices are best."""
        rng = np.random.default_rng(0)
        some, others = (rng.permutation(side)[:_SAMPLED] for side in (queries, choices))
        found = scorer.match(some, others, self.threshold, None)
        count = np.count_nonzero(some[found.left] != others[found.right])
        return int(count * len(choices) / len(some) / len(others))
