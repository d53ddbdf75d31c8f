"""How alike texts are: similar documents, duplicate PDF pages, and edit distance between names."""

from textsim._backend import build_info
from textsim._clustering import Leaders
from textsim.documents import Corpus, Explanation, Passage, Tokenizer, document_similarity
from textsim.errors import InputError
from textsim.linkage import fuzzy_join
from textsim.matches import MatchArrays, Matches, PairSimilarity
from textsim.readers import TableColumns, read_table, read_text
from textsim.strings import (
    Edit,
    StringIndex,
    distance_matrix,
    distance_similarity,
    distances,
    edits,
    indel,
    jaro_winkler,
    levenshtein,
    osa,
    similarities,
    similarity_matrix,
)

__version__ = "0.1.0"

__all__ = [
    "Corpus",
    "Edit",
    "Explanation",
    "InputError",
    "Leaders",
    "MatchArrays",
    "Matches",
    "PairSimilarity",
    "Passage",
    "StringIndex",
    "TableColumns",
    "Tokenizer",
    "build_info",
    "distance_matrix",
    "distance_similarity",
    "distances",
    "document_similarity",
    "edits",
    "fuzzy_join",
    "indel",
    "jaro_winkler",
    "levenshtein",
    "osa",
    "read_table",
    "read_text",
    "similarities",
    "similarity_matrix",
]
