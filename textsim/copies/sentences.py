"""Turns stretches of terms into spans of characters, which reach to the edges of their sentences."""

import re

import numpy as np

from textsim._columns import as_column
from textsim.copies.index import Numbers
from textsim.copies.spans import Spans
from textsim.copies.terms import WORD, Terms
from textsim.text.inputs import Texts
from textsim.text.ragged import offsets_of
from textsim.text.sentences import split_sentences


def sentence_edges(terms: Terms) -> Numbers:
    """The characters at which sentences start, and then the end of the last text."""
    split = split_sentences(Texts(as_column([f"{text}\n" for text in terms.texts]), {}))
    return offsets_of(split.sentences.lengths())


def clause_edges(terms: Terms, sentences: Numbers) -> Numbers:
    """A clause is a sentence, or a part of one that ends with a line or a colon."""
    ends = [found.end() for mark in "\n:：" for found in re.finditer(mark, terms.joined)]
    return np.sort(np.concatenate([sentences, np.array(ends, np.int64)]), kind="stable")


def widened(terms: Terms, edges: Numbers, stretches: Numbers, reach: Numbers | int) -> Spans:
    """The characters of first and last terms. An end moves to one of the `edges` within `reach` words."""
    spans = terms.spans[stretches, (0, 1)]
    nearest = edges[edges.searchsorted(spans - (0, 1), "right") - (1, 0)]
    between = terms.sizes[terms.spans[:, 0].searchsorted(nearest)] - terms.sizes[stretches + np.arange(2)]
    return np.where(np.abs(between) <= WORD * reach, nearest, spans)


def stripped(terms: Terms, spans: Spans) -> Spans:
    """Spans without the white space at their ends."""
    text, result = terms.joined, []
    for start, end in spans.tolist():
        while start < end and text[start].isspace():
            start += 1
        while start < end and (text[end - 1].isspace() or text[end - 1] == "\0"):
            end -= 1
        result.append((start, end))
    return np.array(result, np.int64).reshape(-1, 2)
