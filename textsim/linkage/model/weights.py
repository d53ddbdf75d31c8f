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
    "bias": Weights(1.32, 0.46, -0.65),
    "one_field": Weights(-0.05, -1.03, -1.59),
    "cosine": Weights(0.61, 3.01, 0),  # of the records' TF-IDF vectors
    "crowd": Weights(-0.01, -5.33, -8.42),  # how near their look-alikes are
    "evidence": Weights(0.98, 1.15, 0),  # Fellegi and Sunter's log odds, flattened
    "shared": Weights(0.73, 0, 1.73),  # how rare the shared words are
    "greater": Weights(1.59, 2.66, 4.77),  # the greater share, averaged over the fields
    "lesser": Weights(1.97, 0, 1.69),
    "left": Weights(0, 0, 0),  # the left cells' share: one table may be the wordier
    "equal": Weights(0, 0, 0),  # the part of the fields that are equal
    "clash": Weights(0, 0, -1.97),  # the part that have different numbers, sizes or other markers
    "name": Weights(1.04, 2.96, 0.31),  # the lesser share of the names
    "name_start": Weights(0.01, 0.19, 0),  # they start with the same word
    "name_code": Weights(2.84, 2.85, 0.01),  # they share a model number or the like
    "name_extra": Weights(-1.38, -1.02, -0.01),  # one has words that the other lacks
    "name_prefixed": Weights(-1.21, -0.15, 0),  # and starts otherwise
    "name_stray": Weights(-2.55, 0, 0),  # or one of those is a marker
    "name_conflict": Weights(-4.46, -1.78, -0.36),  # each has words that the other lacks
    "name_swap": Weights(-0.6, 0, -1.55),  # just one each
    "name_doubt": Weights(-4.07, -0.01, -0.08),  # a word is only loosely like its partner
    "name_clash": Weights(-0.01, -0.92, -1.05),
    "sibling": Weights(-1.87, -0.41, 0),  # only a marker or a given name differs, and no date of birth agrees
    "other_clash": Weights(-0.89, -1.52, 0),  # another field has different markers
    "other_conflict": Weights(-2.25, -0.13, 0),  # or little in common
    "person": Weights(2.01, 1.49, 11.44),  # the names and the dates of birth agree
    "personal_id": Weights(3.04, 1.14, 4.46),  # an equal e-mail address or the like, or name and phone
    "date_far": Weights(-5.62, -2.53, -1.73),  # dates are over nine days apart, or dates of birth differ
}
# Two tables cannot tell these from their bias, or would learn to take relatives for one person.
FIXED = {"one_field", "sibling", "person", "personal_id"}


class Blend(NamedTuple):
    """How one large table's evidence joins its features."""

    share: float  # of the evidence, where the fields have enough to give
    bias: float
    crowd: float
    excess: float  # see `Estimator.excess`
    long_list: float  # added to the small weights where they judge a long list of short names
    objection: float  # of a pair with different markers, to sharing a group
    least_average: float  # of the pairs between two groups that merge, as a share of `min_probability`


BLEND = Blend(0.5, 1.59, -12.59, -3.81, -1.07, 0.25, 0.34)
