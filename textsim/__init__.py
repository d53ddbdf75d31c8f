"""How alike texts are: similar documents, duplicate PDF pages, and edit distance between names."""

from importlib import import_module
from typing import TYPE_CHECKING

from textsim._backend import build_info
from textsim._clustering import Leaders
from textsim.errors import InputError
from textsim.matches import MatchArrays, Matches, PairSimilarity
from textsim.strings.alignment import Edit, edits, opcodes
from textsim.strings.find import Occurrence, find
from textsim.strings.index import Choice, StringIndex
from textsim.strings.one_pair import (
    damerau,
    distance_similarity,
    hamming,
    indel,
    jaro,
    jaro_winkler,
    levenshtein,
    osa,
    similarity,
)
from textsim.strings.pairwise import distance_matrix, distances, similarities, similarity_matrix

if TYPE_CHECKING:
    from textsim.copies import Copies, Copy, find_copies
    from textsim.documents.corpus import Corpus
    from textsim.documents.explain import Explanation
    from textsim.documents.passages import Passage
    from textsim.documents.two_texts import document_similarity
    from textsim.duplicates import NearDuplicates, near_duplicates
    from textsim.linkage import dedupe, fuzzy_join, link
    from textsim.readers import TableColumns, read_documents, read_table, read_text
    from textsim.text.tokenizer import Tokenizer
else:
    # These are imported on first use, so that no command starts slower for the others.
    _MODULES = {
        "Corpus": "documents.corpus",
        "document_similarity": "documents.two_texts",
        **dict.fromkeys(["Copies", "Copy", "find_copies"], "copies"),
        "Explanation": "documents.explain",
        "Passage": "documents.passages",
        **dict.fromkeys(["NearDuplicates", "near_duplicates"], "duplicates"),
        **dict.fromkeys(["linkage", "dedupe", "fuzzy_join", "link"], "linkage"),
        **dict.fromkeys(["TableColumns", "read_documents", "read_table", "read_text"], "readers"),
        "Tokenizer": "text.tokenizer",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'textsim' has no attribute {name!r}")
        module = import_module(f"textsim.{_MODULES[name]}")
        return globals().setdefault(name, module if name == "linkage" else getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.2.0"

__all__ = [
    "Choice",
    "Copies",
    "Copy",
    "Corpus",
    "Edit",
    "Explanation",
    "InputError",
    "Leaders",
    "MatchArrays",
    "Matches",
    "NearDuplicates",
    "Occurrence",
    "PairSimilarity",
    "Passage",
    "StringIndex",
    "TableColumns",
    "Tokenizer",
    "build_info",
    "damerau",
    "dedupe",
    "distance_matrix",
    "distance_similarity",
    "distances",
    "document_similarity",
    "edits",
    "find",
    "find_copies",
    "fuzzy_join",
    "hamming",
    "indel",
    "jaro",
    "jaro_winkler",
    "levenshtein",
    "link",
    "near_duplicates",
    "opcodes",
    "osa",
    "read_documents",
    "read_table",
    "read_text",
    "similarities",
    "similarity",
    "similarity_matrix",
]
