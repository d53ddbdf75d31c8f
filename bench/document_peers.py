"""Settings under which scikit-learn and textsim find the same terms, and checks that their answers agree."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from textsim import Corpus, Tokenizer
from textsim.text.stop_words import ENGLISH


def vectorizer():
    """Without apostrophes and joined numbers, this pattern finds the same words as `keeping_numbers`."""
    return TfidfVectorizer(token_pattern=r"\w+", stop_words=[word for word in ENGLISH if "'" not in word])


def keeping_numbers(texts, **options):
    return Corpus(texts, tokenizer=Tokenizer(keep_numbers=True, **options), workers=1)


def same_scores(ours, theirs):
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), rtol=0, atol=1e-9)


def same_vectors(ours, theirs):
    same_scores(ours.data, theirs.data)


def same_neighbours(ours, theirs):
    """The peer counts each document as its own neighbour, so drop its best."""
    same_scores(ours.score, np.delete(theirs.data, theirs.indptr[:-1][np.diff(theirs.indptr) > 0]))


def same_pairs(ours, theirs):
    theirs = theirs.tocoo()
    same_scores(ours.score, theirs.data[theirs.row < theirs.col])
