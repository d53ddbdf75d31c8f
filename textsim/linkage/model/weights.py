"""The weights that every table starts from. `bench/fit_linkage.py` fits them, and names the sets it uses.

A table's log odds lie between those for a few rows and those for many, by its size. "Share" is the part of a
cell's words, by rarity, that the other cell explains; "name" is the fields that name the thing.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    small: float  # for a few rows
    link: float  # for two large tables, which go on to learn their own
    dedupe: float  # for one large table, beside its evidence


WEIGHTS = {
    "bias": Weights(-0.5, -0.4, -1.5),
    "one_field": Weights(-0.87, -0.87, 0),
    "cosine": Weights(1.83, 1.83, 0),  # of the records' TF-IDF vectors
    "crowd": Weights(-4.7, -4.7, -3.25),  # how near their look-alikes are
    "evidence": Weights(1.6, 1.6, 0),  # Fellegi and Sunter's log odds, flattened
    "shared": Weights(0, 0, 1.28),  # how rare the shared words are
    "greater": Weights(2.7, 2.7, 4.4),  # the greater share, averaged over the fields
    "lesser": Weights(0.6, 0.6, 2),
    "left": Weights(0, 0, 0),  # the left cells' share: one table may be the wordier
    "equal": Weights(0, 0, 0),  # the part of the fields that are equal
    "clash": Weights(0, 0, -3.75),  # the part that have different numbers, sizes or other markers
    "name": Weights(2.9, 2.9, 0),  # the lesser share of the names
    "name_start": Weights(0.24, 0.24, 0),  # they start with the same word
    "name_code": Weights(2.4, 2.4, 0.77),  # they share a model number or the like
    "name_extra": Weights(-0.93, -0.93, -0.4),  # one has words that the other lacks
    "name_stray": Weights(0, 0, 0),  # and one of those is a marker
    "name_conflict": Weights(-1.84, -1.84, -0.2),  # each has words that the other lacks
    "name_swap": Weights(-2.2, 0, -1),  # just one each
    "name_clash": Weights(-1.36, -1.36, 0),
    "sibling": Weights(-4.25, 0, 0),  # only a marker or a given name differs, and no date of birth agrees
    "other_clash": Weights(-4, 0, 0),  # a field that is no name clashes, and is unlike
    "date_far": Weights(-5.3, -5.3, 0),  # dates are months apart
}


class Blend(NamedTuple):
    """How one large table's evidence joins its features."""

    share: float  # of the evidence, where the fields have enough to give
    bias: float
    crowd: float
    excess: float  # see `Estimator.excess`
    least_average: float  # of the pairs between two groups that merge, as a share of `min_probability`


BLEND = Blend(0.78, 2.35, -6.7, -2.6, 0.52)
