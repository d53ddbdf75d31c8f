"""The document measures: one row each, from its name to its scorer and to what a corpus stores for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from textsim.documents.scorers.base import Scorer
from textsim.documents.scorers.phrase import PhraseScorer
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import TermCounts


class DocumentMeasure(NamedTuple):
    """Every corpus stores term counts, and has a `SparseScorer` of them that other scorers can build on."""

    vector_measure: str  # that scorer's formula, in `_kernels/sparse/measures.pxd`
    scorer: Callable[[SparseScorer, TermCounts], Scorer[Any]] | None = None  # None for that scorer itself
    stores_sentences: bool = False
    # It looks for copies, so 1 must mean the same words: its default tokenizer drops no stop word.
    keeps_every_word: bool = False
    stores_embeddings: bool = False  # then `SemanticScorer` blends them in


MEASURES = {
    "cosine": DocumentMeasure("cosine"),
    "modified_cosine": DocumentMeasure("modified_cosine", keeps_every_word=True),
    "jaccard": DocumentMeasure("jaccard"),
    "dice": DocumentMeasure("dice"),
    "euclidean": DocumentMeasure("euclidean"),
    "phrase": DocumentMeasure("cosine", PhraseScorer, stores_sentences=True, keeps_every_word=True),
    "semantic": DocumentMeasure("cosine", stores_embeddings=True),
}
VECTOR_MEASURES = tuple(
    name for name, measure in MEASURES.items() if not (measure.scorer or measure.stores_embeddings)
)
