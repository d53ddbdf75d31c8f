"""Fuzzy joins of tables.

`keys` and `names` know no table type, so that the command line and Spark join by the same rules as `frames`.
"""

from textsim.linkage.column_names import Names, joined_names, key_names
from textsim.linkage.join import fuzzy_join
from textsim.linkage.keys import (
    DEFAULT_IGNORE,
    DEFAULT_THRESHOLD,
    HOWS,
    MEASURES,
    UNMATCHED,
    JoinRules,
    KeyIndex,
    clean_keys,
    combine_keys,
    group_keys,
    match_keys,
    with_unmatched,
)
from textsim.linkage.ngram import ngram_tokenizer

__all__ = [
    "DEFAULT_IGNORE",
    "DEFAULT_THRESHOLD",
    "HOWS",
    "MEASURES",
    "UNMATCHED",
    "JoinRules",
    "KeyIndex",
    "Names",
    "clean_keys",
    "combine_keys",
    "fuzzy_join",
    "group_keys",
    "joined_names",
    "key_names",
    "match_keys",
    "ngram_tokenizer",
    "with_unmatched",
]
