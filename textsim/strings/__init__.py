"""Edit distances between strings: two at a time, by column, as a matrix, or through an index."""

from textsim._backend import kernels
from textsim.strings.alignment import Edit, edits
from textsim.strings.index import StringIndex
from textsim.strings.pairwise import distance_matrix, distances, similarities, similarity_matrix

levenshtein = kernels.levenshtein
osa = kernels.osa
indel = kernels.indel
jaro_winkler = kernels.jaro_winkler
distance_similarity = kernels.distance_similarity

__all__ = [
    "Edit",
    "StringIndex",
    "distance_matrix",
    "distance_similarity",
    "distances",
    "edits",
    "indel",
    "jaro_winkler",
    "levenshtein",
    "osa",
    "similarities",
    "similarity_matrix",
]
