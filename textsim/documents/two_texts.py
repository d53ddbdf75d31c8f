"""The score of two texts, for those who have no corpus."""

import numpy as np

from textsim._util.validation import check_choice
from textsim.documents.corpus import Corpus, default_tokenizer
from textsim.documents.measures import VECTOR_MEASURES
from textsim.documents.models import Embed
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import index_texts
from textsim.documents.weighting import WEIGHTINGS, document_frequencies
from textsim.text.inputs import read_texts
from textsim.text.tokenizer import Tokenizer, reading_options

_FIRST, _SECOND = np.arange(2, dtype=np.int64).reshape(2, 1)


def document_similarity(
    a: str | None,
    b: str | None,
    tokenizer: Tokenizer | None = None,
    weighting: str = "tf",
    measure: str = "cosine",
    format: str | None = None,
    *,
    embed: Embed | str | None = None,
) -> float:
    """Score how alike two texts are by their words. For more than two texts, use a `Corpus`.

    Args:
        a, b: Plain texts or HTML pages. None counts as a blank text.
        tokenizer, measure, format, embed: As in `Corpus`.
        weighting: As in `Corpus`, but the default is "tf", since two texts cannot show which terms are rare.

    Returns:
        A float from 0 to 1. A blank text scores 0, even against another blank text.

    Raises:
        ValueError: An option is unknown, or does not go with the measure.
        TypeError: A text is not a string.

    Example:
        >>> textsim.document_similarity("vitamin b", "vitamin c")
        0.5
        >>> textsim.document_similarity("dog bites man", "man bites dog", measure="phrase")
        0.3
    """
    if measure not in VECTOR_MEASURES or embed is not None or not isinstance(tokenizer, Tokenizer | None):
        return Corpus((a, b), None, tokenizer, weighting, measure, format=format, embed=embed).similarity(
            0, 1
        )
    # Setting up a corpus would double the time for two short texts.
    weights = WEIGHTINGS[check_choice("weighting", weighting, WEIGHTINGS)]
    tokenizer = tokenizer or default_tokenizer(measure)
    texts = read_texts((a, b), "texts", format, reading_options(tokenizer))
    (counts, _), terms = index_texts(texts, tokenizer, with_sentences=False, workers=None)
    scorer = SparseScorer(counts, document_frequencies(counts, len(terms)), 2, weights, measure)
    return float(scorer.scores(_FIRST, _SECOND)[0])
