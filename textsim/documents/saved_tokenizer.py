"""What a saved corpus's terms depend on: its tokenizer, and the versions of the libraries behind that."""

import unicodedata
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from textsim.text.stop_words import StopLists
from textsim.text.tokenizer import TermFilter, Tokenizer

# A file of format 1 names none of these options. It was made under these values.
_UNNAMED = {
    "keep_signs": False,
    "split_apostrophes": False,
    "han_characters": False,
    "whole_page": True,
    "keep_stray_tags": False,
}


def describe(tokenizer: Tokenizer) -> dict[str, Any]:
    """The options as JSON. The stop lists are spelt out, since the libraries that they come from change."""
    first, *others = map(sorted, tokenizer.stop_words.lists)
    return {
        **{option.name: getattr(tokenizer, option.name) for option in fields(tokenizer)},
        "stop_words": first,
        "other_stop_words": others,
        "lookalikes": sorted(tokenizer.stop_words.lookalikes),
        "filters": [getattr(each, "__name__", type(each).__name__) for each in tokenizer.filters],
    }


def restore(described: dict[str, Any], filters: Iterable[TermFilter]) -> Tokenizer:
    options: dict[str, Any] = {**_UNNAMED, **described, "filters": filters}
    lists = map(_word_set, [options["stop_words"], *options.pop("other_stop_words", ())])
    options["stop_words"] = StopLists(tuple(lists), _word_set(options.pop("lookalikes", [])))
    return Tokenizer(**options)


def _word_set(words: object) -> frozenset[str]:
    if not isinstance(words, list) or set(map(type, words)) - {str}:
        raise TypeError("a stop list is not a list of words")
    return frozenset(words)


def library_versions(tokenizer: Tokenizer) -> dict[str, str]:
    versions = {"unicode": unicodedata.unidata_version}
    if tokenizer.stem:
        import Stemmer

        versions["stemmer"] = Stemmer.version()
    return versions


def find_misfit(saved: dict[str, str], tokenizer: Tokenizer, terms: list[str]) -> str | None:
    """Why the same text may no longer give the terms that were saved, if so."""
    now = library_versions(tokenizer)
    changed = {
        name: f"{saved[name]}, and this is {now[name]}"
        for name in now
        if saved.get(name, now[name]) != now[name]
    }
    if "stemmer" in changed:
        return f"was stemmed by Snowball {changed['stemmer']}"
    # Unicode never changes how a character is normalised, so only those that this Python lacks matter.
    if "unicode" in changed and "Cn" in map(unicodedata.category, set("".join(terms))):
        return f"holds letters of Unicode {changed['unicode']}"
    return None
