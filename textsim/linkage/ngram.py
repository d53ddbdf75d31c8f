"""The "ngram" measure: the TF-IDF cosine of character 3-grams, with frequencies from both sides.

Keys often repeat, so each distinct one is read and searched for once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from textsim._columns import Column, as_column
from textsim._util.validation import check_result_size
from textsim.documents import Tokenizer
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS
from textsim.matches import BYTES_PER_MATCH, MatchArrays
from textsim.text.tokenizer import to_counts

if TYPE_CHECKING:
    from textsim._clustering import Positions


def ngram_tokenizer() -> Tokenizer:
    # Case is left to `ignore`. Numbers and small words tell a fund from its siblings.
    return Tokenizer(lowercase=False, stop_words=None, keep_numbers=True, char_ngrams=3)


def ngram_space(keys: Column, workers: int | None, copies: Positions | None = None) -> SparseScorer:
    """The keys as vectors. In the frequencies, each counts as often as `copies` says."""
    rows, terms = to_counts(ngram_tokenizer(), keys, workers)
    weights = None if copies is None else np.repeat(copies, np.diff(rows.offsets))
    frequencies = np.bincount(rows.terms, weights, minlength=len(terms) + 1).astype(np.int64)
    total = len(keys) if copies is None else int(copies.sum())
    return SparseScorer(rows, frequencies, total, WEIGHTINGS["tfidf"], "cosine", workers)


def match_ngrams(
    left: Column, right: Column, threshold: float | None, k: int | None, workers: int | None, progress: bool
) -> MatchArrays:
    """Each left key's matches among the right's, in the order of `Matches`."""
    numbering: dict[str | None, int] = {}
    lefts, rights = (
        np.array([numbering.setdefault(key, len(numbering)) for key in keys.to_list()], np.int64)
        for keys in (left, right)
    )
    space = ngram_space(as_column(list(numbering)), workers, np.bincount(np.concatenate([lefts, rights])))
    queries = np.arange(lefts.max(initial=-1) + 1)  # the left's keys were numbered first
    choices = _first_copies(rights, k or len(rights))
    found = space.match(queries, rights[choices], threshold, k, "Searching" if progress else None)

    starts = np.searchsorted(found.left, np.arange(len(queries) + 1))
    sizes = np.diff(starts)[lefts]
    total = int(sizes.sum())
    check_result_size(total, BYTES_PER_MATCH)
    # Each left row gets the matches of its key.
    entries = np.repeat(starts[lefts] - (np.cumsum(sizes) - sizes), sizes) + np.arange(total)
    return MatchArrays(
        np.repeat(np.arange(len(lefts)), sizes), choices[found.right[entries]], found.score[entries]
    )


def _first_copies(numbers: Positions, most: int) -> Positions:
    """The positions of each number's first `most` copies. Later ones would lose every tie."""
    order = np.argsort(numbers, kind="stable")
    ordered = numbers[order]
    return np.sort(order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < most])
