"""Leader clustering (Hartigan, 1975): in order, each item joins the group whose first member, its leader, it
matches best, or else starts a group. A copy of an earlier item goes where that went.

Listing every matching pair first would be quadratic in a group's size. So the first half of the items is
settled, the second half is matched against that half's leaders alone, and the rest follows by recursion.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.progress import progress_bar
from textsim.matches import MatchArrays

Positions = NDArray[np.int64]

# Runs this short are settled from all of their matching pairs.
_SHORT_RUN = 512


class Leaders(NamedTuple):
    """Groups as two arrays, with one entry for each string or document. `leaders` methods return it.

    Attributes:
        leader: The position of the first member of the item's group. An item that joins no group, or that
            is the first of its group, has its own position.
        score: The item's score against that first member, or 1 for the first member itself.

    Example:
        >>> textsim.StringIndex(["Bern", "Basel", "Berne"]).leaders(0.8)
        Leaders(leader=array([0, 1, 0]), score=array([1. , 1. , 0.8]))
    """

    leader: NDArray[np.int64]
    score: NDArray[np.float64]

    def groups(self) -> list[list[int]]:
        """List the members of each group.

        Returns:
            A list of positions for each group of two or more items.

        Example:
            >>> textsim.StringIndex(["Bern", "Basel", "Berne"]).leaders(0.8).groups()
            [[0, 2]]
        """
        groups: dict[int, list[int]] = {}
        followers = (self.leader != np.arange(len(self.leader))).nonzero()[0]
        for follower, leader in zip(followers.tolist(), self.leader[followers].tolist(), strict=True):
            groups.setdefault(leader, [leader]).append(follower)
        return [groups[leader] for leader in sorted(groups)]


def assign_leaders(
    firsts: Positions,
    match: Callable[[Positions, Positions, int | None], MatchArrays],
    label: str | None = None,
) -> Leaders:
    """Group items. `firsts` has for each the position of the first that is known to equal it, or its own.

    `match(items, choices, k)` gives each item's `k` best choices (all for None) that reach the threshold,
    in the order of `Matches`, as indexes into those two ascending arrays of positions.
    """
    positions = np.arange(len(firsts))
    originals = positions[firsts == positions]
    leader = positions.copy()
    score = np.full(len(firsts), -1.0)
    may_lead = np.ones(len(firsts), bool)

    def better(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
        """The items' matches with earlier choices, where they beat the best so far."""
        found = match(items, choices, k)
        left, right = items[found.left], choices[found.right]
        return MatchArrays(left, right, found.score).take((right < left) & (found.score > score[left]))

    def join(best: MatchArrays) -> None:
        leader[best.left], score[best.left], may_lead[best.left] = best.right, best.score, False

    def settle_short_run(items: Positions, choices: Positions) -> None:
        pairs = better(items, choices, None)
        best_row: dict[int, int] = {}
        for row, (item, earlier) in enumerate(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)):
            if item not in best_row and earlier not in best_row:
                best_row[item] = row
        if best_row:
            join(pairs.take(np.array(list(best_row.values()))))

    def settle(items: Positions, advance: Callable[[int], object]) -> None:
        choices = items[may_lead[items]]
        if len(items) <= _SHORT_RUN or not len(choices):
            if len(choices):
                settle_short_run(items, choices)
            advance(len(items))
            return
        earlier, later = np.array_split(items, 2)
        settle(earlier, advance)
        choices = earlier[may_lead[earlier]]
        if len(choices):
            join(better(later, choices, 1))
        settle(later, advance)

    with progress_bar(len(originals), label) as advance:
        settle(originals, advance)
    score[leader == positions] = 1.0
    return Leaders(leader[firsts], score[firsts])
