"""Why two documents match: the terms that make up their score, and the passages that they share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from textsim.documents.passages import Passage, locate, shared_passages
from textsim.documents.scorers.base import Scorer
from textsim.documents.scorers.semantic import NO_TERM
from textsim.documents.stand_ins import is_stand_in
from textsim.documents.term_counts import TokenizedRows
from textsim.readers import Document


class Explanation(NamedTuple):
    """Why two documents match, as `Corpus.explain` returns it.

    Attributes:
        score: The pair's score.
        terms: A `(term, share)` tuple for each shared term, with the largest share of the score first. The
            shares add up to 1. Under the "semantic" measure they add up to less, and the rest of the score
            comes from the embeddings.
        phrases: A `Passage` for each shared passage, with the one of most words first. It is None if the
            corpus was made without `keep_text`.

    Example:
        >>> why = textsim.Corpus(["A red kite flies.", "The red kite lands."], keep_text=True).explain(0, 1)
        >>> why.terms
        [('kite', 0.5), ('red', 0.5)]
        >>> why.phrases[0].left
        'red kite'
    """

    score: float
    terms: list[tuple[str, float]]
    phrases: list[Passage] | None


def explain_pairs(
    pairs: Sequence[tuple[int, int, float]],
    scorer: Scorer[Any],
    parts: list[TokenizedRows],
    names: Sequence[str],
    documents: list[Document] | None,
    lowercase: bool,
) -> Iterator[Explanation]:
    """Explain pairs of positions in `documents`, whose rows lie end to end in `parts`."""
    located = locate(documents, lowercase) if documents else None
    for (a, b, score), by_term in zip(pairs, scorer.explain(parts, pairs), strict=True):
        total = sum(by_term.values())
        shares = [
            (names[term], part / total)
            for term, part in by_term.items()
            if term != NO_TERM and not is_stand_in(names[term])
        ]
        shares.sort(key=lambda item: (-item[1], item[0]))
        yield Explanation(score, shares, shared_passages(located[a], located[b]) if located else None)
