"""Decides which of two tables' columns face each other."""

import math
from collections import Counter
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from textsim.linkage.fields.cells import Cells
from textsim.linkage.fields.field import Columns, make_field
from textsim.linkage.fields.roles import header
from textsim.linkage.fields.words import Cleaner

Pair = list[list[Any]]  # the names of the left columns, and of the right ones

_LEAST_OVERLAP = 0.15  # of two columns' words, to face each other
_LEAST_OVERLAP_AS_PART = 0.25


class _Profile(NamedTuple):
    kind: str
    shares: dict[str, float]  # the square root of each word's share
    words_per_cell: float

    @classmethod
    def of(cls, name: Any, cells: Cells, clean: Cleaner) -> "_Profile":
        # Every so many rows in sorted order, so that a text counts as often as it occurs.
        filled = np.sort(cells.rows[cells.rows > 0])
        sample = Cells.of([cells.texts[at] for at in filled[:: len(filled) // 2000 + 1].tolist()])
        field = make_field([{name: sample}], [[name]], clean)
        counts = Counter(word for at in field.cells.rows.tolist() for word in field.cells.texts[at].split())
        total = counts.total()
        shares = {word: math.sqrt(count / total) for word, count in counts.items()}
        return cls(field.kind, shares, total / max(len(sample.rows), 1))

    def overlap(self, other: "_Profile") -> float:
        """Bhattacharyya's coefficient. Phone numbers belong together even if none is shared."""
        shared = math.fsum(
            self.shares[word] * other.shares[word] for word in self.shares.keys() & other.shares
        )
        return shared + _LEAST_OVERLAP * 1.01 * (self.kind == other.kind == "phone")


def pair_columns(left: Columns, right: Columns, clean: Cleaner, use_all: bool) -> list[Pair]:
    """By name, and then by shared words. A leftover may join a field, so that `first` and `last` face `name`.

    What remains is compared as one text if no other text is, or if the user has named it.
    """
    by_header = {header(name).replace(" ", ""): name for name in right}
    pairs: list[Pair] = []
    rest = [list(left), list(right)]
    for name in left:
        other = name if name in right else by_header.get(header(name).replace(" ", ""), name)
        if other in rest[1]:
            pairs.append([[name], [other]])
            rest[0].remove(name)
            rest[1].remove(other)
    if not (rest[0] or rest[1]):
        return pairs
    profiles = [
        {name: _Profile.of(name, cells, clean) for name, cells in table.items()} for table in (left, right)
    ]
    overlaps = {
        (x, y): overlap
        for x in left
        for y in (right if x in rest[0] else rest[1])
        if (overlap := profiles[0][x].overlap(profiles[1][y])) > _LEAST_OVERLAP
    }
    ranked = sorted(overlaps, key=overlaps.__getitem__, reverse=True)
    for x, y in ranked:
        if x in rest[0] and y in rest[1]:
            pairs.append([[x], [y]])
            rest[0].remove(x)
            rest[1].remove(y)

    def width(side: int, names: list[Any]) -> float:
        return sum(profiles[side][name].words_per_cell for name in names)

    homes = {(side, pair[side][0]): pair for pair in pairs for side in (0, 1)}
    for both, side in product(ranked, (0, 1)):
        name, home = both[side], homes.get((1 - side, both[1 - side]))
        if home and overlaps[both] > _LEAST_OVERLAP_AS_PART and name in rest[side]:
            room = width(1 - side, home[1 - side]) - width(side, home[side])
            if room > width(side, [name]) / 2:
                home[side].append(name)
                rest[side].remove(name)
    has_text = any(profiles[0][pair[0][0]].kind in ("text", "phone") for pair in pairs)
    if (use_all or not has_text) and rest[0] and rest[1]:
        pairs.append(rest)
    elif use_all and pairs:
        for side in (0, 1):
            max(pairs, key=lambda pair: width(1 - side, pair[1 - side]))[side] += rest[side]
    return [
        [[name for name in table if name in own] for table, own in zip((left, right), pair, strict=True)]
        for pair in pairs
    ]
