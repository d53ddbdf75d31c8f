"""Terms that stand in for texts of which the tokenizer leaves nothing, so that equal ones still match.

A stand-in is a digest, so it holds none of the text that a filter may have been meant to hide.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column
from textsim.text.normalize import drop_invisible
from textsim.text.ragged import Counts, Sequences, offsets_of
from textsim.text.terms import Terms, column_of

_PREFIX = "\0"  # no word has it


def is_stand_in(term: str) -> bool:
    return term.startswith(_PREFIX)


def add_stand_ins(
    rows: Sequences, names: Sequence[str], texts: Column, firsts: NDArray[np.int64] | None, lowercase: bool
) -> tuple[Sequences, Sequence[str], NDArray[np.int64]]:
    """Give each text that has no term, and is not blank, one. Also return where those were inserted.

    Text i is row i, or the rows from firsts[i] to firsts[i + 1].
    """
    starts = rows.offsets if firsts is None else rows.offsets[firsts]
    (empty,) = (starts[1:] == starts[:-1]).nonzero()
    if not len(empty):
        return rows, names, empty
    numbering: dict[str, int] = {}
    found = {
        position: numbering.setdefault(" ".join(words), len(names) + len(numbering))
        for position, text in zip(empty.tolist(), texts.take(empty).to_list(), strict=True)
        if text and (words := drop_invisible(text.casefold() if lowercase else text).split())
    }
    filled, sizes = np.fromiter(found, np.int64), np.diff(rows.offsets)
    sizes[filled if firsts is None else firsts[filled]] = 1
    terms = np.insert(rows.terms, starts[filled], np.fromiter(found.values(), np.int32))
    names = Terms(column_of(names), list(map(_stand_in, numbering)))
    return Sequences(offsets_of(sizes), terms), names, starts[filled]


def _stand_in(text: str) -> str:
    return _PREFIX + blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def find_stand_ins(counts: Counts, names: Sequence[str]) -> NDArray[np.int64]:
    """The rows whose term is a stand-in."""
    lone = np.flatnonzero(np.diff(counts.offsets) == 1)
    terms = counts.terms[counts.offsets[lone]]
    if isinstance(names, Terms):
        return lone[terms >= len(names.column)]
    return lone.compress([is_stand_in(names[term]) for term in terms.tolist()])
