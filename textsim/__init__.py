"""How alike texts are: similar documents, duplicate PDF pages, and edit distance between names."""

from textsim._backend import build_info
from textsim.errors import InputError
from textsim.matches import Matches, PairSimilarity

__version__ = "0.1.0"

__all__ = ["InputError", "Matches", "PairSimilarity", "build_info"]
