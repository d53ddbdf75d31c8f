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
from textsim.readers.registry import is_named_as_document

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
    """Find the passages that texts have copied from each other, or from sources.

    A passage is found even where some of its words were changed, added or moved.

    A template is text that everyone was given, such as an assignment sheet. It is not reported as a copy,
    and does not count in any share. It is recognised by whole sentences and lines, which finds a
    worksheet's short questions, and by runs of six words, which finds a sheet that was altered.

    An inferred template is any text that at least half of the texts have, and at least six. Equal texts
    count once. Text that is also in a source is inferred to be a template only if six sources have it, or
    half of the sources and at least three.

    Args:
        texts: A list or column of plain texts. Missing and empty texts match nothing.
        sources: A list or column of other texts. If it is given, `texts` are compared only with these,
            and not with each other.
        ids, source_ids: An int or a string to name each text and each source. The default is their
            positions.
        template: The template's text, or a list of such texts. `"auto"` infers it, and `None` means that
            there is no template.
        min_words: The fewest words that a passage must have in common, not counting stop words. It is at
            least 3. Two Chinese characters count as one word, and so do four kana or Thai letters.
        workers: How many threads to use. The default is one for each core.
        progress: Whether to show a progress bar.

    Returns:
        A `Copies`, with a row for each pair of texts that share a passage. The largest share comes first.

    Raises:
        ValueError: `min_words` is below 3, the ids repeat or differ in number from their texts,
            `source_ids` is given without `sources`, or `template` is a file's name instead of its text.
        TypeError: `texts` or `sources` is not a column of strings.

    Example:
        >>> book = "Red kites, once extinct in England, now nest in beech woods across the Chiltern Hills."
        >>> essay = "I like birds. Red kites, once extinct in England, now breed in Chiltern beech woods."
        >>> textsim.find_copies([essay], [book], ids=["ann"], source_ids=["book"], min_words=8)
        Copies: 1 pair
         left   right  left_share  right_share  passages
        'ann'  'book'      0.8333       1.0000         1
    """
    min_words = check_count("min_words", min_words, LEAST_MIN_WORDS)
    if sources is None and source_ids is not None:
        raise UsageError("source_ids name the sources; give those too")
    own, others = _texts(texts, "texts"), _texts(() if sources is None else sources, "sources")
    names = id_array(_ids(ids, own)), id_array(_ids(source_ids, others))
    if isinstance(template, str) and " " not in template and is_named_as_document(template):
        raise UsageError(f"template takes a text, not a file's name; pass read_text({template!r})")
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
