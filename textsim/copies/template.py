"""Sets aside what all were given, such as an assignment sheet.

It is known by whole clauses, which finds a worksheet's short questions, and by runs of terms, which finds a
sheet that was wrapped or altered. Its terms are cut out, so the answers between them become neighbours.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from textsim.copies.index import Numbers, SeedIndex, index_hashes, index_runs
from textsim.copies.sentences import clause_edges, stripped, widened
from textsim.copies.spans import Spans, merged
from textsim.copies.terms import Terms

LEAST_TEXTS = 6  # fewer that share a passage have copied it
_LEAST_SOURCES = 3
_RUN_LENGTH = 6  # a shorter run is a common phrase

Choice = Callable[[SeedIndex], NDArray[np.bool_]]
"""Tells which seeds of an index belong to the template."""


def given(first_template: int) -> Choice:
    """What the texts from `first_template` on have."""
    return lambda index: index.texts[index.firsts[1:] - 1] >= first_template


def inferred(terms: Terms, first_source: int) -> Choice:
    """What half of the texts have, unless it is a passage of a few sources.

    Texts with the same terms count once, or else a text that was often copied whole would be a template.
    """
    totals = terms.sums(terms.offsets)
    # Texts may be among their own sources, to compare them with each other too.
    is_own_source = np.isin(totals, totals[:first_source]) & (np.arange(len(totals)) >= first_source)
    is_own_source &= np.count_nonzero(is_own_source & (totals != 0)) > 1
    sides = np.zeros((2, len(totals)), bool)
    sides[0, np.unique(totals[:first_source], return_index=True)[1]] = True
    sides[1, first_source + np.unique(totals[first_source:], return_index=True)[1]] = True
    sides &= (totals != 0) & ~is_own_source
    texts, sources = sides.sum(axis=1).tolist()
    least_sources = min(max(sources / 2, _LEAST_SOURCES), LEAST_TEXTS)

    def choose(index: SeedIndex) -> NDArray[np.bool_]:
        in_texts, in_sources = (
            np.bincount(index.seeds[side[index.texts]], minlength=len(index.firsts) - 1) for side in sides
        )
        is_common = (2 * in_texts >= max(texts, 1)) & (in_texts + in_sources >= LEAST_TEXTS)
        chosen: NDArray[np.bool_] = is_common & ((in_sources == 0) | (in_sources >= least_sources))
        return chosen

    return choose


def set_aside(terms: Terms, sentences: Numbers, choose: Choice) -> tuple[Terms, Spans]:
    """The terms without the template's, and its spans of characters."""
    clauses = clause_edges(terms, sentences)
    edges = terms.spans[:, 0].searchsorted(clauses)
    edges = edges[np.diff(edges, prepend=-1) > 0]
    starts = _chosen(index_hashes(terms, terms.sums(edges), edges[:-1]), choose)
    runs = _chosen(index_runs(terms, np.arange(len(terms.hashes)), _RUN_LENGTH), choose)
    lasts = np.append(edges[edges.searchsorted(starts) + 1], runs + _RUN_LENGTH) - 1
    stretches = np.column_stack([np.append(starts, runs), lasts])
    # Without the character after each text, no span runs on into the next.
    spans = widened(terms, clauses, stretches, 0)
    spans = merged(np.minimum(spans, terms.starts[terms.starts.searchsorted(spans[:, :1], "right")] - 1))
    return terms.without(stretches), stripped(terms, spans)


def _chosen(index: SeedIndex, choose: Choice) -> Numbers:
    """The first terms of the chosen seeds."""
    return index.places[index.by_place(choose(index)[index.seeds])] >> 2
