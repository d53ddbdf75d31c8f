"""The "ngram" measure: the TF-IDF cosine of character 3-grams, with frequencies from both sides."""

import numpy as np

from textsim._clustering import Leaders, Positions
from textsim._columns import Column, as_column
from textsim._util.validation import check_result_size
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS, document_frequencies, first_copies
from textsim.matches import BYTES_PER_MATCH, MatchArrays, Matches
from textsim.text.tokenizer import Tokenizer, to_counts


def ngram_tokenizer() -> Tokenizer:
    # Case is left to `ignore`. Numbers and small words tell a fund from its siblings.
    return Tokenizer(lowercase=False, stop_words=None, keep_numbers=True, char_ngrams=3)


class NgramIndex:
    """`StringIndex.search` and `StringIndex.leaders` for this measure, on keys of which none is missing."""

    def __init__(self, choices: Column, workers: int | None) -> None:
        self._choices, self._workers = choices, workers

    def search(self, queries: Column, k: int | None, threshold: float | None, *, progress: bool) -> Matches:
        # Keys often repeat, so each distinct one is tokenized and searched for once.
        numbers: dict[str | None, int] = {}
        lefts, rights = (
            np.array([numbers.setdefault(key, len(numbers)) for key in keys.to_list()], np.int64)
            for keys in (queries, self._choices)
        )
        scorer = self._scorer(as_column(list(numbers)), np.bincount(np.concatenate([lefts, rights])))
        distinct = np.arange(lefts.max(initial=-1) + 1)  # the queries were numbered first
        choices = first_copies(rights, k or len(rights))
        found = scorer.match(distinct, rights[choices], threshold, k, "Searching" if progress else None)

        # Each query gets the matches of its distinct key.
        starts = np.searchsorted(found.left, np.arange(len(distinct) + 1))
        sizes = np.diff(starts)[lefts]
        total = int(sizes.sum())
        check_result_size(total, BYTES_PER_MATCH)
        entries = np.repeat(starts[lefts] - (np.cumsum(sizes) - sizes), sizes) + np.arange(total)
        left, right = np.repeat(np.arange(len(lefts)), sizes), choices[found.right[entries]]
        return Matches(MatchArrays(left, right, found.score[entries]), (len(lefts), len(rights)))

    def leaders(self, threshold: float, *, progress: bool) -> Leaders:
        return self._scorer(self._choices).leaders(threshold, "Grouping" if progress else None)

    def _scorer(self, keys: Column, copies: Positions | None = None) -> SparseScorer:
        """The keys as vectors. In the frequencies, each counts as often as `copies` says."""
        rows, terms = to_counts(ngram_tokenizer(), keys, self._workers)
        frequencies = document_frequencies(rows, len(terms), copies)
        total = len(keys) if copies is None else int(copies.sum())
        return SparseScorer(rows, frequencies, total, WEIGHTINGS["tfidf"], "cosine", self._workers)
