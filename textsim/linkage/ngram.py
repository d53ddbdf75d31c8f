"""The "ngram" measure: the TF-IDF cosine of character 3-grams, with frequencies from both sides."""

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._clustering import Leaders, Positions, assign_leaders
from textsim._columns import Column, as_column
from textsim._util.validation import check_result_size
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS, document_frequencies, first_copies
from textsim.matches import BYTES_PER_MATCH, MatchArrays, Matches
from textsim.text.normalize import apply_ignore
from textsim.text.ragged import Counts
from textsim.text.tokenizer import to_ngram_counts

# Keys that differ can have the same 3-grams, as 1000100 and 1001000 do. They score no more than this.
_BEST_UNEQUAL = 0.9999


def count_ngrams(keys: Column, workers: int | None) -> tuple[Counts, list[str]]:
    # Case is left to `ignore`. The punctuation rule keeps the signs that tell C# from C, and -5 from 5.
    return to_ngram_counts(3, apply_ignore(keys, ("punctuation", "spacing")), workers)


def match_ngrams(
    scorer: SparseScorer,
    labels: Positions,
    items: Positions,
    choices: Positions,
    threshold: float | None,
    k: int | None,
    label: str | None = None,
) -> MatchArrays:
    """`scorer.match`, in which only equal keys score 1. Those are the ones whose `labels` are equal."""

    def is_too_high(found: MatchArrays) -> NDArray[np.bool_]:
        differ: NDArray[np.bool_] = labels[items[found.left]] != labels[choices[found.right]]
        return differ & (found.score > _BEST_UNEQUAL)

    found = scorer.match(items, choices, threshold, k, label)
    doubtful = np.unique(found.left[is_too_high(found)])
    if not len(doubtful):
        return found
    # An unequal key may have taken an equal one's place among the best `k`.
    best = scorer.match(items[doubtful], choices, _BEST_UNEQUAL, None)
    best = best._replace(left=doubtful[best.left])
    best.score[is_too_high(best)] = _BEST_UNEQUAL
    rest = found.take((found.score < _BEST_UNEQUAL) | ~np.isin(found.left, doubtful))
    return MatchArrays.joined([best.take(best.score >= (threshold or 0)), rest]).ordered(k)


class NgramIndex:
    """`StringIndex.search` and `StringIndex.leaders` for this measure, on keys of which none is missing."""

    def __init__(self, choices: Column, workers: int | None) -> None:
        self._choices, self._workers = choices, workers

    def search(
        self, queries: Column, k: int | None, threshold: float | None, *, show_ties: bool, progress: bool
    ) -> Matches:
        most = k and k + show_ties
        # Keys often repeat, so each distinct one is tokenized and searched for once.
        numbers: dict[str | None, int] = {}
        lefts, rights = (
            np.array([numbers.setdefault(key, len(numbers)) for key in keys.to_list()], np.int64)
            for keys in (queries, self._choices)
        )
        scorer = self._scorer(as_column(list(numbers)), np.bincount(np.concatenate([lefts, rights])))
        distinct = np.arange(lefts.max(initial=-1) + 1)  # the queries were numbered first
        choices = first_copies(rights, most or len(rights))
        label = "Searching" if progress else None
        found = match_ngrams(
            scorer, np.arange(len(numbers)), distinct, rights[choices], threshold, most, label
        )
        if k and show_ties:
            found = found.take(~found.after_best(k) | (found.score == np.roll(found.score, 1)))

        # Each query gets the matches of its distinct key.
        starts = np.searchsorted(found.left, np.arange(len(distinct) + 1))
        sizes = np.diff(starts)[lefts]
        total = int(sizes.sum())
        check_result_size(total, BYTES_PER_MATCH)
        entries = np.repeat(starts[lefts] - (np.cumsum(sizes) - sizes), sizes) + np.arange(total)
        left, right = np.repeat(np.arange(len(lefts)), sizes), choices[found.right[entries]]
        return Matches(MatchArrays(left, right, found.score[entries]), (len(lefts), len(rights)))

    def leaders(self, threshold: float, *, progress: bool) -> Leaders:
        scorer, firsts = self._scorer(self._choices), kernels.string_index.first_occurrences(self._choices)

        def match(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
            # At a threshold of 0 even a score of 0 joins a group, and a `k` would drop that.
            return match_ngrams(scorer, firsts, items, choices, threshold, k if threshold else None)

        return assign_leaders(firsts, match, "Grouping" if progress else None)

    def _scorer(self, keys: Column, copies: Positions | None = None) -> SparseScorer:
        """The keys as vectors. In the frequencies, each counts as often as `copies` says."""
        rows, terms = count_ngrams(keys, self._workers)
        frequencies = document_frequencies(rows, len(terms), copies)
        total = len(keys) if copies is None else int(copies.sum())
        return SparseScorer(rows, frequencies, total, WEIGHTINGS["tfidf"], "cosine", self._workers)
