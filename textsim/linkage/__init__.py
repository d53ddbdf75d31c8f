"""Joins and groups of tables, by the model of `link` and `dedupe` or by an exact search.

Only `api` and `join` know data frames, so the command line and Spark follow the same rules.

    The model   `scoring` runs `fields/` and `model/`, and obeys `decisions`; `links` and `groups` give rows
    Exact       `keys` matches and groups key columns, by a string metric or by `ngram`
    Both        `column_names`, `placeholders`, and `rows`, which lays out a join
"""

from textsim.linkage.api import dedupe, link
from textsim.linkage.join import fuzzy_group, fuzzy_join

__all__ = ["dedupe", "fuzzy_group", "fuzzy_join", "link"]
