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
    "bias": Weights(0.31, 0.52, -0.78),
    "one_field": Weights(-0.27, -1.11, -0.84),
    "cosine": Weights(0.31, 3.41, 0),  # of the records' TF-IDF vectors
    "crowd": Weights(-0.95, -5.43, -5.31),  # how near their look-alikes are
    "evidence": Weights(1.03, 1.09, 0),  # Fellegi and Sunter's log odds, flattened
    "shared": Weights(1.04, 0, 1.44),  # how rare the shared words are
    "greater": Weights(2.67, 2.43, 4.99),  # the greater share, averaged over the fields
    "lesser": Weights(3.15, 0, 0.95),
    "left": Weights(0, 0, 0),  # the left cells' share: one table may be the wordier
    "equal": Weights(0, 0, 0),  # the part of the fields that are equal
    "clash": Weights(0, 0, -4.36),  # the part that have different numbers, sizes or other markers
    "name": Weights(1.78, 2.81, 1.11),  # the lesser share of the names
    "name_start": Weights(0.28, 0.17, 0),  # they start with the same word
    "name_code": Weights(2.89, 2.76, 0.03),  # they share a model number or the like
    "name_extra": Weights(-1.2, -1.01, -0.29),  # one has words that the other lacks
    "name_stray": Weights(-2.46, 0, 0),  # and one of those is a marker
    "name_conflict": Weights(-3.37, -1.76, -0.34),  # each has words that the other lacks
    "name_swap": Weights(-2.19, 0, -3),  # just one each
    "name_clash": Weights(-0.2, -1.09, -0.61),
    "sibling": Weights(-0.65, -0.25, 0),  # only a marker or a given name differs, and no date of birth agrees
    "other_clash": Weights(-1.12, -1.29, 0),  # another field has different markers
    "other_conflict": Weights(-2.37, -0.98, 0),  # or little in common
    "person": Weights(0.4, 1.34, 9.71),  # the names and the dates of birth agree
    "personal_id": Weights(3.55, 1.06, 5.55),  # an e-mail address or the like is equal
    "date_far": Weights(-6.02, -2.74, -1.37),  # dates are over nine days apart, or dates of birth differ
}
# Two tables cannot tell these from their bias, or would learn to take relatives for one person.
FIXED = {"one_field", "sibling", "person", "personal_id"}


class Blend(NamedTuple):
    """How one large table's evidence joins its features."""

    share: float  # of the evidence, where the fields have enough to give
    bias: float
    crowd: float
    excess: float  # see `Estimator.excess`
    objection: float  # of a pair with different markers, to sharing a group
    least_average: float  # of the pairs between two groups that merge, as a share of `min_probability`


BLEND = Blend(0.54, 4.0, -8.62, -3.93, 0.33, 0.35)
