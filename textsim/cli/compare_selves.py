"""Keeps a new document of ``textsim compare`` from matching what a saved corpus holds of it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from textsim.readers.read import is_url

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim.cli.compare_inputs import Inputs, Place
    from textsim.documents.corpus import Corpus
    from textsim.matches import MatchArrays

_SAME_TEXT = 1 - 1e-6
NO_SELF = -1


def saved_selves(new: Inputs, corpus: Corpus) -> NDArray[np.int64]:
    """For each new document, the position of the saved one from the same file and row, or NO_SELF."""
    saved = dict(_saved_places(new, corpus))
    if not saved:
        return np.full(len(new.ids), NO_SELF)
    return np.array([saved.get(place, NO_SELF) for place in new.places()], np.int64)


def _saved_places(new: Inputs, corpus: Corpus) -> Iterator[tuple[Place, int]]:
    """An id is a file's name as it was typed, or FILE:ID, or the id of a row of the corpus's source."""
    identity = cache(lambda name: name if is_url(name) else os.path.realpath(name))
    files = {_last_part(source.name) for source in new.files}
    tables = {_last_part(source.name) for source in new.tables}
    source = corpus.source if corpus.source in {table.identity for table in new.tables} else None
    for position, id in enumerate(corpus.ids):
        if source:
            yield (source, str(id)), position
        if not isinstance(id, str) or "\0" in id:
            continue
        if files and _last_part(id) in files:
            yield (identity(id), None), position
        for table in tables:
            folder, found, row = id.partition(f"{table}:")
            if found:
                yield (identity(folder + table), row), position


def _last_part(name: str) -> str:
    return os.path.basename(name)  # noqa: PTH119  (a Path for each id would take longer than the search)


def without_selves(found: MatchArrays, selves: NDArray[np.int64], top: int | None) -> MatchArrays:
    """Each document's `top` best but its unchanged self. A pair that stands both ways round is kept once."""
    found = found.take((selves[found.left] != found.right) | (found.score < _SAME_TEXT)).ordered(top)
    own = np.where(selves[found.left] == NO_SELF, -1 - found.left, selves[found.left])
    pairs = np.stack([np.minimum(own, found.right), np.maximum(own, found.right), found.score.round(9)])
    order = np.lexsort(pairs)
    repeats = order[1:][~np.diff(pairs[:, order]).any(axis=0)]
    return found.take(np.delete(np.arange(len(own)), repeats))
