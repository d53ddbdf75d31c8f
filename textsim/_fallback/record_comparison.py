"""Compares two records field by field, by pairing the words of their cells."""

import math
import re
from functools import reduce
from itertools import product
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.distance import osa

# A word's credit, in tenths.
_FULL, _ELSEWHERE, _TYPO, _PREFIX, _INITIAL, _LOOSE = 10, 9, 8, 7, 5, 4
# The bits of a word's kind.
_HAS_DIGIT, _WEAK, _COMMON, _NUMBER, _LETTER, _MARKERS = 1, 2, 4, 8, 16, 0xFFF8
_CLASH, _STRAY, _CONFLICT, _FEW, _EXTRA, _SHARED_CODE, _SAME_START, _DOUBT = (1 << bit for bit in range(8))
_ONE_EDIT, _EQUAL, _WHOLE = 8, 9, 255
_MOST_PAIRINGS, _SHORT_CELL = 400, 30


class _Word(NamedTuple):
    text: str
    meaning: int
    kind: int
    weight: int

    @property
    def is_code(self) -> bool:
        return bool(self.kind & _HAS_DIGIT) and len(self.text) >= (7 if "0" <= self.text[0] <= "9" else 5)

    @property
    def is_stray(self) -> bool:
        """A marker, but no long number: a postcode or a year is often left out."""
        return bool(self.kind & _MARKERS) and (len(self.text) < 4 or not self.kind & _HAS_DIGIT)


class _Cell:
    def __init__(self, words: list[_Word]) -> None:
        self.words, self.credit = words, [0] * len(words)
        self.text = "".join(word.text for word in words)

    def explain(self, start: int, stop: int, credit: int) -> None:
        self.credit[start:stop] = [max(old, credit) for old in self.credit[start:stop]]

    def unexplained(self) -> list[int]:
        return [at for at, credit in enumerate(self.credit) if not credit]


def compare_rows(
    cells: NDArray[np.int32],
    values: NDArray[Any],
    words: NDArray[Any],
    letters: NDArray[np.int32],
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    out: NDArray[np.uint8],
) -> None:
    """Write five numbers for each field and pair of rows, which are all 0 where a cell is missing.

    They are the level; the share of the left cell that is explained, and of the right one, in 255ths; the
    weight that both explain, in quarters of a nat; and the flags:

    CLASH        each keeps an unexplained marker of the same kind
    STRAY        else, one keeps a marker
    CONFLICT     they clash, or each keeps an unexplained word that is not weak
    FEW          neither keeps more than one
    EXTRA        only one keeps any, and not just an initial
    SHARED_CODE  in each, a model number or the like is explained
    SAME_START   the first words explain each other
    DOUBT        a word is explained only by one that may as well be another word
    """

    def words_of(value: int) -> list[_Word]:
        first, last = values[value], values[value + 1]
        text = "".join(map(chr, letters[first["first_letter"] : last["first_letter"]].tolist()))
        packed = words[first["first_word"] : last["first_word"]].tolist()
        return [
            _Word(text[at : at + size], meaning, kind, weight)
            for meaning, _, at, kind, size, weight in packed
        ]

    rows = {row: list(map(words_of, cells[row].tolist())) for row in {*left.tolist(), *right.tolist()}}
    for pair, (a, b) in enumerate(zip(left.tolist(), right.tolist(), strict=True)):
        meanings = [{word.meaning for cell in rows[row] for word in cell} for row in (b, a)]
        for field, (u, v) in enumerate(zip(cells[a].tolist(), cells[b].tolist(), strict=True)):
            if not (u and v):
                out[:, field, pair] = 0
            elif u == v:
                shared, has_code = (
                    sum(x.weight for x in rows[a][field]),
                    any(x.is_code for x in rows[a][field]),
                )
                flags = _SAME_START | _SHARED_CODE * has_code
                out[:, field, pair] = _EQUAL, _WHOLE, _WHOLE, min(shared // 4, _WHOLE), flags
            else:
                steps = abs(values[u]["position"] - values[v]["position"])
                out[:, field, pair] = _compare(_Cell(rows[a][field]), _Cell(rows[b][field]), steps, meanings)


def _compare(a: _Cell, b: _Cell, steps: float, elsewhere: list[set[int]]) -> tuple[int, int, int, int, int]:
    shorter, longer = sorted((len(a.text), len(b.text)))
    edits = osa(a.text, b.text) if longer <= _SHORT_CELL and 2 * shorter > longer else longer
    one_edit = edits <= 1 and longer >= 5
    if not math.isnan(steps):
        level = 7 - sum(steps > 3**power for power in range(6))
        is_swapped = len(a.text) == 8 and a.text[:4] + a.text[6:] + a.text[4:6] == b.text  # day and month
        is_slip = steps > 1 and longer >= 8 and (one_edit or is_swapped)
        return _ONE_EDIT if is_slip else level, 28 * (level - 1), 28 * (level - 1), 0, _CLASH | _CONFLICT

    _align(a, b)
    explained, shares, markers, words, initials, codes = [], [], [], [], [], []
    for cell, meanings in zip((a, b), elsewhere, strict=True):
        for at, word in enumerate(cell.words):
            cell.explain(at, at + 1, _ELSEWHERE * (len(word.text) >= 3 and word.meaning in meanings))
        explained.append(
            sum(word.weight * credit for word, credit in zip(cell.words, cell.credit, strict=True))
        )
        shares.append(_WHOLE * explained[-1] // (_FULL * sum(word.weight for word in cell.words)))
        kinds = {at: cell.words[at].kind for at in cell.unexplained()}
        markers.append(reduce(or_, kinds.values(), 0) & _MARKERS)
        # A letter is an initial, unless it is a Roman numeral at the end.
        last = len(cell.words) - 1
        initials.append(
            {at for at, kind in kinds.items() if kind & _LETTER and not (at == last and kind & _NUMBER)}
        )
        words.append(
            [cell.words[at] for at, kind in kinds.items() if at not in initials[-1] and not kind & _WEAK]
        )
        codes.append(
            any(word.is_code and credit for word, credit in zip(cell.words, cell.credit, strict=True))
        )

    percent = max(50 * sum(shares) // _WHOLE, 90 - 200 * edits // longer)
    level = _EQUAL if min(shares) == _WHOLE else _ONE_EDIT if one_edit else min((percent + 25) // 15, 7)
    kept = [len(words[side]) + len(initials[side]) for side in (0, 1)]
    flags = _CLASH if markers[0] & markers[1] else _STRAY * any(word.is_stray for word in words[0] + words[1])
    flags |= _CONFLICT if flags == _CLASH or all(kept) else _EXTRA * any(words)
    flags |= _FEW * (max(kept) <= 1) | _SHARED_CODE * all(codes) | _DOUBT * (_LOOSE in a.credit + b.credit)
    flags |= _SAME_START * (a.credit[0] == b.credit[0] > 0 and a.text[0] == b.text[0])
    return level, shares[0], shares[1], min(min(explained) // (4 * _FULL), _WHOLE), flags


def _align(a: _Cell, b: _Cell) -> None:
    """The rules run from the surest to the loosest, and each starts from a word that is still unexplained."""
    for (i, x), (j, y) in product(enumerate(a.words), enumerate(b.words)):
        if x.meaning == y.meaning and not (a.credit[i] or b.credit[j]):
            a.credit[i] = b.credit[j] = _FULL
    if not 0 < len(a.unexplained()) * len(b.unexplained()) <= _MOST_PAIRINGS:
        return
    for i in a.unexplained() if len(a.words) + len(b.words) > 2 else ():
        for j in b.unexplained():
            if not a.credit[i]:
                _pair_joined(a, i, b, j)
    for i in a.unexplained():
        credit, j = max(((_likeness(a.words[i], b.words[j]), -j) for j in b.unexplained()), default=(0, 0))
        a.explain(i, i + 1, credit)
        b.explain(-j, 1 - j, credit)
    for own, other in ((a, b), (b, a)):
        initials = "".join(word.text[0] for word in other.words)
        for i in own.unexplained():
            text, kind = own.words[i].text, own.words[i].kind
            starts = [j for j in other.unexplained() if initials.startswith(text, j)]
            if starts and len(text) > 1 and not kind & _HAS_DIGIT:
                own.explain(i, i + 1, _INITIAL)
                other.explain(starts[0], starts[0] + len(text), _INITIAL)


def _pair_joined(a: _Cell, i: int, b: _Cell, j: int) -> None:
    """The shortest runs of words from these two that are equally long, if they have the same letters."""
    x, y, first, second = i + 1, j + 1, a.words[i].text, b.words[j].text
    while len(first) != len(second):
        if len(first) < len(second) and x < len(a.words):
            first, x = first + a.words[x].text, x + 1
        elif len(second) < len(first) and y < len(b.words):
            second, y = second + b.words[y].text, y + 1
        else:
            return
    if first == second:
        a.explain(i, x, _FULL)
        b.explain(j, y, _FULL)


def _likeness(a: _Word, b: _Word) -> int:
    longer, shorter = (a, b) if len(a.text) >= len(b.text) else (b, a)
    whole, part, both = longer.text, shorter.text, a.kind & b.kind
    if (a.kind | b.kind) & _HAS_DIGIT:
        return _PREFIX * ((len(part) >= 4 or bool(shorter.kind & _HAS_DIGIT)) and _holds(whole, part))
    if longer.kind & _NUMBER or (both & _MARKERS and len(part) > 1):
        return 0
    if len(whole) >= 4 and (edits := osa(whole, part)) <= 1 + (len(whole) >= 7):
        return _TYPO if edits == 1 and not both & _COMMON and _is_slip(whole, part) else _LOOSE
    if whole.startswith(part):
        return _PREFIX if len(part) >= 3 else _INITIAL * (len(part) == 1 or len(whole) > 3)
    if whole[0] == part[0]:
        # A contraction is the word's start, and then some of its consonants.
        start = next(at for at, letter in enumerate(part) if letter != whole[at])
        rest = iter(whole[start:])
        if all(letter not in "aeiou" and letter <= "z" and letter in rest for letter in part[start:]):
            return _PREFIX
    return _LOOSE * (len(part) >= 4 and _holds(whole, part))


def _is_slip(whole: str, part: str) -> bool:
    """Whether one edit is likelier a typing error than another word, as Iraq, Maria or Erica is."""
    if {ord(letter) % 32 for letter in whole} == {ord(letter) % 32 for letter in part} and part[-1] in whole[
        -2:
    ]:
        return True  # a swap, or a doubled letter
    if len(whole) <= 8 and part.startswith(whole[:-1]) and "a" in (whole[-1], part[len(whole) - 1 :]):
        return False
    return len(whole) > len(part) or len(whole) >= (5 if whole[0] == part[0] else 8)


def _holds(whole: str, part: str) -> bool:
    """Whether `part` occurs without cutting a number. A long number may lack its start, an area code."""
    before = "(?<![-.0-9])" * ("0" <= part[0] <= "9" and len(part) < 7)
    return bool(re.search(before + re.escape(part) + "(?![.0-9])" * ("0" <= part[-1] <= "9"), whole))
