"""Sets aside what all were given, such as an assignment sheet: its seeds, and the text that they cover."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from textsim.copies.index import Numbers, SeedIndex, index_places, index_runs
from textsim.copies.spans import merged
from textsim.copies.terms import Terms

_LEAST_TEXTS = 6  # fewer that share a passage have copied it
_LEAST_GIVEN, _LEAST_INFERRED = 4, 6  # terms in a row; fewer are a common phrase

Choice = Callable[[SeedIndex], NDArray[np.bool_]]
"""Tells which seeds of an index belong to the template."""


def given_seeds(index: SeedIndex, first_template: int) -> NDArray[np.bool_]:
    """Which seeds the texts from `first_template` on have."""
    return index.texts[index.firsts[1:] - 1] >= first_template


def inferred_seeds(index: SeedIndex, terms: Terms, first_source: int) -> NDArray[np.bool_]:
    """Which seeds half of the texts have. If a source has one too, half of the sources must, and two.

    Texts with the same terms count once, or else a text that was often copied whole would be a template.
    """
    if len(terms.texts) < _LEAST_TEXTS:
        return np.zeros(len(index.firsts) - 1, bool)
    totals = np.diff(np.append(np.uint64(0), terms.hashes.cumsum())[terms.offsets])
    # Texts may be among their own sources, to compare them with each other too.
    is_own_source = np.isin(totals, totals[:first_source]) & (np.arange(len(totals)) >= first_source)
    is_own_source &= np.count_nonzero(is_own_source & (totals != 0)) > 1
    counts = []
    for start, stop in ((0, first_source), (first_source, len(totals))):
        is_counted = np.zeros(len(totals), bool)
        is_counted[start + np.unique(totals[start:stop], return_index=True)[1]] = True
        is_counted &= (totals != 0) & ~is_own_source
        having = np.bincount(index.seeds[is_counted[index.texts]], minlength=len(index.firsts) - 1)
        counts.append((having, 2 * having >= np.count_nonzero(is_counted)))
    (in_texts, in_half), (in_sources, in_half_of_sources) = counts
    is_common = in_half & (in_texts > 0) & (in_texts + in_sources >= _LEAST_TEXTS)
    result: NDArray[np.bool_] = is_common & ((in_sources == 0) | (in_half_of_sources & (in_sources > 1)))
    return result


def set_aside(index: SeedIndex, terms: Terms, choose: Choice, is_given: bool) -> tuple[SeedIndex, Numbers]:
    """The index without the template's seeds, and the first and last term of each stretch of template."""
    is_template = choose(index)
    if not is_template.any():
        return index, np.empty((0, 2), np.int64)
    is_dropped = index.by_place(is_template[index.seeds])
    # Stock phrases that follow each other are no template, so a whole run of terms must be chosen too.
    length = _LEAST_GIVEN if is_given else _LEAST_INFERRED
    runs = index_runs(terms, index.places[is_dropped], length)
    starts = runs.places[runs.by_place(choose(runs)[runs.seeds])] >> 2
    owners = terms.offsets.searchsorted(starts, "right")  # added, to keep texts apart
    stretches = merged(np.column_stack([starts + owners, starts + owners + length]))
    stretches -= (terms.offsets + np.arange(len(terms.offsets))).searchsorted(stretches[:, :1])

    firsts = index.places >> 2
    lasts = firsts + 2 + (index.places & 3 != 0)
    is_dropped |= stretches[:, 0].searchsorted(lasts, "right") > stretches[:, 1].searchsorted(firsts, "right")
    seeds = index.seeds.repeat(np.diff(index.starts))
    return index_places(terms, seeds[~is_dropped], index.places[~is_dropped]), stretches - (0, 1)
