"""The page that shows why documents match: a heat map, a histogram, the pairs and their shared passages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.documents.corpus import Corpus
from textsim.errors import AnyPath, UsageError
from textsim.matches import MatchArrays, Matches
from textsim.report.render import write_report
from textsim.text.inputs import Content, as_document, read_content
from textsim.writers.tables import format_score

# A page holds the best pairs that fit within all of these, and says so.
MAX_PAIRS = 5_000
MAX_CHARACTERS = 30_000_000
MAX_PASSAGES = 500_000
MAX_MAP_SIDE = 150
_TERMS_SHOWN = 12
_BINS = 100


class _PageDocuments:
    """The page numbers the corpus's documents by position, and any queries after them."""

    def __init__(self, corpus: Corpus, queries: Sequence[Content | None] | None) -> None:
        self.corpus, self.ids, self.queries = corpus, corpus.ids, queries
        self.first_left = 0 if queries is None else len(self.ids)

    def text(self, number: int) -> str:
        if self.queries is None or number < self.first_left:
            return self.corpus.text(self.ids[number])
        return as_document(read_content(self.queries[number - self.first_left], "queries", None)).text


def write_compare_report(
    target: AnyPath,
    corpus: Corpus,
    matches: Matches,
    queries: Sequence[Content | None] | None = None,
    threshold: float | None = None,
) -> None:
    """Write one self-contained HTML page about `matches`: `corpus.pairs(...)`, or a search for `queries`.

    The texts and their passages need a corpus with `keep_text`. `threshold` is only mentioned on the page.
    """
    documents = _PageDocuments(corpus, queries)
    if matches.shape != (len(corpus if queries is None else queries), len(corpus)):
        raise UsageError("these matches are not of this corpus as it is now; for a search, pass its queries")
    both_ways = queries is None and (matches.positions.left > matches.positions.right).any()
    rows = matches.positions.each_pair_once() if both_ways else np.arange(len(matches))
    rows = rows[np.argsort(-matches.score[rows], kind="stable")]
    best = matches.positions.take(rows[:MAX_PAIRS])
    pairs, texts = _describe_pairs(documents, best)

    whole = queries is None and len(corpus) <= MAX_MAP_SIDE
    lefts, rights, cells = (
        _corpus_heat_map(documents, best, whole) if queries is None else _search_heat_map(documents, best)
    )
    names = {number: documents.ids[number] for number in [*best.right.tolist(), *rights]}
    left_names = matches.left[rows[:MAX_PAIRS]].tolist()
    names.update(zip((best.left + documents.first_left).tolist(), left_names, strict=True))
    data = {
        "names": {number: str(name) for number, name in names.items()},
        "texts": texts,
        "pairs": pairs,
        "map": {
            "rows": lefts,
            "columns": rights,
            "cells": [list(map(_shown, row)) for row in cells.tolist()],
        },
        "listed": _histogram(matches.score[rows]),
        "all": _histogram(cells[np.triu_indices(len(cells), 1)]) if whole else None,
    }
    counts = {"query_count": None if queries is None else len(queries), "pair_count": len(rows)}
    write_report(target, "compare.html", data=data, corpus=corpus, threshold=threshold, **counts)


def _shown(score: float) -> float:
    return float(format_score(score))


def _describe_pairs(
    documents: _PageDocuments, best: MatchArrays
) -> tuple[list[dict[str, Any]], dict[int, str]]:
    """As many of the best pairs as fit, and their texts."""
    corpus, ids = documents.corpus, documents.ids
    pairs: list[dict[str, Any]] = []
    matches, texts, characters = [], {}, 0
    for left, right, score in zip(*(column.tolist() for column in best), strict=True):
        if characters > MAX_CHARACTERS:
            break
        pairs.append({"left": left + documents.first_left, "right": right, "score": score})
        matches.append((ids[left] if documents.queries is None else left, ids[right], score))
        for number in {left + documents.first_left, right} if corpus.keep_text else ():
            if number not in texts:
                texts[number] = documents.text(number)
                characters += len(texts[number])
    passages = 0
    for count, (_, terms, phrases) in enumerate(corpus.explain_each(matches, documents.queries), 1):
        pairs[count - 1]["terms"] = [(term, round(share, 3)) for term, share in terms[:_TERMS_SHOWN]]
        pairs[count - 1]["spans"] = [(*each.left_span, *each.right_span) for each in phrases or ()]
        passages += len(phrases or ())
        if passages > MAX_PASSAGES:
            del pairs[count:]
            break
    return pairs, {
        number: texts[number] for pair in pairs if texts for number in (pair["left"], pair["right"])
    }


def _first_distinct(numbers: NDArray[np.int64]) -> list[int]:
    return list(dict.fromkeys(numbers.tolist()))[:MAX_MAP_SIDE]


def _corpus_heat_map(
    documents: _PageDocuments, best: MatchArrays, whole: bool
) -> tuple[list[int], list[int], NDArray[Any]]:
    """The matched documents, or with `whole` all of them, down and across, and every score among them."""
    matched = np.stack([best.left, best.right], axis=1).ravel()
    shown = _first_distinct(np.concatenate([matched, np.arange(len(documents.ids) if whole else 0)]))
    cells = documents.corpus.matrix(ids=[documents.ids[number] for number in shown])
    order = _grouped_order(cells)
    shown = [shown[place] for place in order]
    return shown, shown, cells[np.ix_(order, order)]


def _search_heat_map(
    documents: _PageDocuments, best: MatchArrays
) -> tuple[list[int], list[int], NDArray[Any]]:
    """Queries down and documents across, with a score only where the pair is among the best."""
    lefts, rights = _first_distinct(best.left + documents.first_left), _first_distinct(best.right)
    numbers = lefts + rights
    places = {number: place for place, number in enumerate(numbers)}
    cells = np.zeros((len(numbers), len(numbers)))
    for left, right, score in zip(best.left + documents.first_left, best.right, best.score, strict=True):
        if left in places and right in places:
            cells[places[left], places[right]] = cells[places[right], places[left]] = score
    order = np.array(_grouped_order(cells), int)
    down, across = order[order < len(lefts)], order[order >= len(lefts)]
    return [numbers[at] for at in down], [numbers[at] for at in across], cells[np.ix_(down, across)]


def _grouped_order(scores: NDArray[np.float64]) -> list[int]:
    """The order of Prim's algorithm: each is the closest to any before it, so clusters stay together."""
    order, nearest = [], np.zeros(len(scores))
    for _ in scores:
        order.append(int(nearest.argmax()))
        nearest = np.maximum(nearest, scores[order[-1]])
        nearest[order] = -1
    return order


def _histogram(scores: NDArray[np.float64]) -> list[int]:
    """How many scores reach each hundredth and not the next. The last bin has those of exactly 1."""
    bins = (np.arange(_BINS + 1) / _BINS).searchsorted(scores, "right") - 1
    return list(np.bincount(bins, minlength=_BINS + 1).tolist())
