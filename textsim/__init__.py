"""How alike texts are: similar documents, duplicate PDF pages, and edit distance between names."""

from importlib import import_module
from typing import TYPE_CHECKING

from textsim._backend import build_info, distance_similarity, indel, jaro_winkler, levenshtein, osa
from textsim._clustering import Leaders
from textsim.documents.corpus import Corpus, document_similarity
from textsim.documents.explain import Explanation
from textsim.documents.passages import Passage
from textsim.errors import InputError
from textsim.matches import MatchArrays, Matches, PairSimilarity
from textsim.readers import TableColumns, read_documents, read_table, read_text
from textsim.strings.alignment import Edit, edits
from textsim.strings.index import StringIndex
from textsim.strings.pairwise import distance_matrix, distances, similarities, similarity_matrix
from textsim.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from textsim.linkage import dedupe, fuzzy_join, link
else:
    # Linkage is imported on first use, so that the other commands start no slower for it.
    def __getattr__(name: str) -> object:
        if name not in ("linkage", "dedupe", "fuzzy_join", "link"):
            raise AttributeError(f"module 'textsim' has no attribute {name!r}")
        linkage = import_module("textsim.linkage")
        return linkage if name == "linkage" else getattr(linkage, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
    "dedupe",
    "distance_matrix",
    "distance_similarity",
    "distances",
    "document_similarity",
    "edits",
    "fuzzy_join",
    "indel",
    "jaro_winkler",
    "levenshtein",
    "link",
    "osa",
    "read_documents",
    "read_table",
    "read_text",
    "similarities",
    "similarity_matrix",
]
