"""Similar documents: tokenize, weight, compare."""

from textsim.documents.corpus import Corpus, document_similarity
from textsim.documents.explain import Explanation, Passage
from textsim.documents.measures import MEASURES
from textsim.documents.weighting import WEIGHTINGS
from textsim.text.tokenizer import Tokenizer

__all__ = ["MEASURES", "WEIGHTINGS", "Corpus", "Explanation", "Passage", "Tokenizer", "document_similarity"]
