"""The pairs that `textsim compare` lists: the identical ones, found by digest, and the best of the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Positions
from textsim._util.validation import check_result_size
from textsim.documents.archive import Archive
from textsim.documents.collect import DocumentSet
from textsim.documents.ids import id_array
from textsim.documents.measures import MEASURES
from textsim.documents.origins import NOT_OLD, Origin, is_repeat, own_positions
from textsim.matches import BYTES_PER_MATCH, SCORE_TOLERANCE, MatchArrays, Matches

DEFAULT_TOP = 3
DEFAULT_COPIES = 20  # for each document: all pairs of 10,000 cells that say "n/a" would be 50 million
_BLANK, _UNKNOWN = -1, -2  # in place of a text's number


class Comparison(NamedTuple):
    matches: Matches  # the best first, and the identical first among those of 1
    identical: NDArray[np.bool_]  # masked where a saved corpus does not tell
    own: Positions  # for each left document, its own position among the right ones, or NOT_OLD
    lacks_copies: bool  # whether DEFAULT_COPIES left some identical pair out


def compare(
    old: Archive, new: DocumentSet | None, threshold: float | None, top: int | None, progress: bool = False
) -> Comparison:
    """Compare `new` with `old`, or else `old` within itself. Each pair comes once, and none with itself."""
    corpus = old.corpus
    by_default = threshold is None and top is None
    top, most_copies = (DEFAULT_TOP, DEFAULT_COPIES) if by_default else (top, top)
    numbers = {"": _BLANK, None: _UNKNOWN}
    left_texts = right_texts = _text_numbers(old.origins, numbers)
    left_ids = right_ids = id_array(corpus.ids)
    if new is None:
        own = np.arange(len(corpus))
        found = corpus.pairs(threshold, top, progress).positions
    else:
        own = own_positions(new.origins, old.origins)
        left_texts, left_ids = _text_numbers(new.origins, numbers), id_array(new.ids)
        k = top and top + bool((own != NOT_OLD).any())  # one of them may be the document itself
        found = corpus.search(new.contents, k, threshold, progress=progress).positions

    def is_identical(pairs: MatchArrays) -> NDArray[np.bool_]:
        texts = left_texts[pairs.left]
        return np.asarray((texts >= 0) & (texts == right_texts[pairs.right]))

    # A search does not prefer a copy to another score of 1, and line breaks alone can lower a phrase score.
    copies, has_more = _copies(left_texts, right_texts, own, most_copies)
    found = MatchArrays.joined([copies, found.take(~is_identical(found) & (own[found.left] != found.right))])
    if top:
        found = found.take(np.lexsort((-found.score, found.left)))
        found = found.take(is_identical(found) | ~found.after_best(top))
    if new is not None:
        found = found.take(~is_repeat(found, own))
    elif top:
        left, right, score = found.take(found.each_pair_once())
        found = MatchArrays(np.minimum(left, right), np.maximum(left, right), score)
    else:
        found = found.take(found.left < found.right)
    found = found.take(np.lexsort((~is_identical(found), -found.score)))

    identical = is_identical(found)
    sides = np.stack([left_texts[found.left], right_texts[found.right]])
    unknown = (sides == _UNKNOWN).any(axis=0) & (sides != _BLANK).all(axis=0)
    if not MEASURES[corpus.measure].stores_sentences:  # then identical texts score 1
        unknown &= found.score > 1 - SCORE_TOLERANCE
    if unknown.any():
        identical = np.ma.array(identical, mask=unknown)
    matches = Matches(found, (len(left_ids), len(right_ids)), left_ids, right_ids)
    return Comparison(matches, identical, own, by_default and has_more)


def _text_numbers(origins: Sequence[Origin], numbers: dict[str | None, int]) -> Positions:
    """A number for each document, which identical ones share. `numbers` has those given out so far."""
    return np.array([numbers.setdefault(digest, len(numbers)) for digest, _ in origins], np.int64)


def _copies(left: Positions, right: Positions, own: Positions, most: int | None) -> tuple[MatchArrays, bool]:
    """Each left text with the first `most` other right ones of its number, and whether there were more."""
    order = np.argsort(right, kind="stable")
    starts, stops = right.searchsorted(left, "left", order), right.searchsorted(left, "right", order)
    every = np.where(left >= 0, stops - starts, 0)
    sizes = every if most is None else np.minimum(every, most + 1)
    check_result_size(int(sizes.sum()), BYTES_PER_MATCH)
    lefts = np.arange(len(left)).repeat(sizes)
    rights = order[np.arange(len(lefts)) + (starts + sizes - sizes.cumsum()).repeat(sizes)]
    pairs = MatchArrays(lefts, rights, np.ones(len(lefts))).take(own[lefts] != rights)
    if most is None:
        return pairs, False
    return pairs.take(~pairs.after_best(most)), bool((every - (own != NOT_OLD) > most).any())
