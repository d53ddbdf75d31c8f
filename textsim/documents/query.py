"""What a searcher types: words, and phrases in quotation marks."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.text.stop_words import check_stop_words
from textsim.text.tokenizer import Tokenizer, to_sequences

_QUOTED = re.compile('"([^"]+)"|[“„]([^“”]+)[”“]|«([^»]+)»|「([^」]+)」')
_OPERATOR = re.compile(r"(?<=\s)(?:AND|NOT)(?=\s)|(?<=\s)[-+][^\W\d]\w+|(?<!\w)\w+\*(?!\S)")


def quoted_phrases(query: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _QUOTED.finditer(query)]


def outside_quotes(query: str) -> str:
    return _QUOTED.sub(" ", query)


def operators(query: str) -> list[str]:
    """What other search engines would take for an operator: AND, NOT, -word, +word and word*."""
    return _OPERATOR.findall(outside_quotes(query))


def of_words(tokenizer: Tokenizer) -> Tokenizer:
    """The same tokenizer, without its n-grams."""
    return replace(tokenizer, char_ngrams=None, word_ngrams=(1, 1))


def keeping_stop_words(tokenizer: Tokenizer) -> Tokenizer:
    return replace(tokenizer, stop_words=check_stop_words(None))


def run_starts(terms: NDArray[np.int32], run: NDArray[np.int32]) -> NDArray[np.intp]:
    """The places at which `terms` go on as `run` does. That is not empty."""
    starts = np.flatnonzero(terms[: max(len(terms) - len(run) + 1, 0)] == run[0])
    for step, term in enumerate(run[1:].tolist(), 1):
        starts = starts[terms[starts + step] == term]
    return starts


def have_phrases(
    tokenizer: Tokenizer, texts: list[str], phrases: list[str], workers: int | None = None
) -> NDArray[np.bool_]:
    """Which texts have the words of each phrase next to each other, and in order."""
    words = replace(keeping_stop_words(of_words(tokenizer)), han_characters=True)
    (offsets, terms), _ = to_sequences(words, as_column([*texts, *phrases]), workers)
    has_all = np.ones(len(offsets) - 1, bool)
    for row in range(len(texts), len(has_all)):
        if len(run := terms[offsets[row] : offsets[row + 1]]):
            starts = run_starts(terms, run)
            owners = offsets.searchsorted(starts, "right") - 1
            has_all &= np.bincount(owners[starts + len(run) <= offsets[owners + 1]], None, len(has_all)) > 0
    return has_all[: len(texts)]
