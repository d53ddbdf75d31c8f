"""Fuzzy joins and groups of tables.

`keys` and `column_names` know no table type, so the command line and Spark follow the same rules as `join`.
"""

from textsim.linkage.join import fuzzy_group, fuzzy_join

__all__ = ["fuzzy_group", "fuzzy_join"]
