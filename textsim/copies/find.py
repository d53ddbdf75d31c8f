"""The public call."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from textsim._columns import as_column
from textsim._util.validation import check_count
from textsim.copies import template as templates
from textsim.copies.candidates import make_ballots
from textsim.copies.index import index_seeds
from textsim.copies.passages import LEFT, RIGHT, Rules, align_candidates, reach_of
from textsim.copies.results import Collection, Copies
from textsim.copies.sentences import sentence_edges, stripped, widened
from textsim.copies.terms import WORD, find_terms
from textsim.documents.ids import Id, check_ids, id_array
from textsim.errors import UsageError

DEFAULT_MIN_WORDS = 14
LEAST_MIN_WORDS = 3  # those of a seed


def find_copies(
    texts: Iterable[Any],
    sources: Iterable[Any] | None = None,
    *,
    ids: Iterable[Any] | None = None,
    source_ids: Iterable[Any] | None = None,
    template: str | Iterable[str] | None = "auto",
    min_words: int = DEFAULT_MIN_WORDS,
    workers: int | None = None,
    progress: bool = False,
) -> Copies:
    """The pairs of texts that share passages, the largest share first.

    `texts` are compared with each other or, if there are `sources`, with those only. Both are columns of
    plain texts, named by `ids` and `source_ids` or else by position. A passage has `min_words` words or more
    in common, not counting stop words; other words in it may be changed, added or moved.

    `template` is text that all were given, such as an assignment sheet, or a list of such texts. It counts
    as no copy and in no share. "auto" takes for it what half of the texts have, and at least six.

    >>> source = "Red kites, once extinct in England, now nest in beech woods across the Chiltern Hills."
    >>> find_copies(["I quote. " + source], [source], min_words=8)[0].right_share
    1.0
    """
    min_words = check_count("min_words", min_words, LEAST_MIN_WORDS)
    if sources is None and source_ids is not None:
        raise UsageError("source_ids name the sources; give those too")
    own, others = _texts(texts, "texts"), _texts(() if sources is None else sources, "sources")
    names = id_array(_ids(ids, own)), id_array(_ids(source_ids, others))
    is_auto = isinstance(template, str) and template == "auto"
    given = (
        []
        if is_auto or template is None
        else _texts([template] if isinstance(template, str) else template, "template")
    )

    terms = find_terms(own + others + given, workers, "Reading" if progress else None)
    sentences, template_spans = sentence_edges(terms), np.empty((0, 2), np.int64)
    if given or (is_auto and len(terms.texts) >= templates.LEAST_TEXTS):
        choose = templates.given(len(own) + len(others)) if given else templates.inferred(terms, len(own))
        terms, template_spans = templates.set_aside(terms, sentences, choose)
    if given:  # which is no text to compare
        terms = terms.without(np.array([[terms.offsets[len(own) + len(others)], len(terms.hashes) - 1]]))
    index = index_seeds(terms)

    first_source = None if sources is None else len(own)
    ballots = make_ballots(index, terms, first_source, min_words)
    least = WORD * min(min_words, len(terms.hashes) + 1)
    rules = Rules(least, least_seeded=least * 4 // 7)
    label = "Aligning" if progress else None
    found = align_candidates(ballots, index, terms, len(own), rules, sources is not None, workers, label)

    pairs = found[:, [LEFT, RIGHT]]
    in_terms = found[:, 3:].reshape(-1, 2) + terms.offsets[pairs.reshape(-1, 1)]
    spans = stripped(terms, widened(terms, sentences, in_terms, reach_of(found, in_terms, terms)))
    collection = Collection.of(terms, template_spans, *names, first_source)
    return Copies.of(collection, pairs, spans.reshape(-1, 2, 2))


def _texts(values: object, name: str) -> list[str]:
    return [text or "" for text in as_column(values, name).to_list()]


def _ids(ids: Iterable[Any] | None, texts: list[str]) -> list[Id]:
    return list(range(len(texts))) if ids is None else check_ids(ids, len(texts))
