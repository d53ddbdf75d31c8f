"""The grouping rule: in order, each item joins the group whose first member it matches best, or starts one.

Listing every matching pair first would be quadratic in a group's size. So the first half of the items is
settled, the second half is matched against that half's leaders alone, and the rest follows by recursion.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textsim._parallel import progress_bar
from textsim.matches import Found

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Positions = NDArray[np.int64]

# Runs this short are settled from all of their matching pairs.
_SHORT_RUN = 512


class Leaders(NamedTuple):
    """For each item, the position of its group's first member (perhaps itself) and its score against it."""

    leader: NDArray[np.int64]
    score: NDArray[np.float64]

    def groups(self) -> list[list[int]]:
        """The positions in each group of two or more."""
        groups: dict[int, list[int]] = {}
        followers = np.flatnonzero(self.leader != np.arange(len(self.leader)))
        for follower, leader in zip(followers.tolist(), self.leader[followers].tolist(), strict=True):
            groups.setdefault(leader, [leader]).append(follower)
        return [groups[leader] for leader in sorted(groups)]


def assign_leaders(
    count: int,
    match: Callable[[Positions, Positions, int | None], Found],
    label: str | None = None,
    originals: Positions | None = None,
) -> Leaders:
    """Group `count` items.

    `match(items, choices, k)` gives each item's `k` best choices (all for None) that reach the threshold,
    in the order of `Matches`, as indexes into those two ascending arrays of positions. Naming the
    `originals`, of which all other items are later copies, saves time.
    """
    positions = np.arange(count)
    leader = positions.copy()
    score = np.full(count, -1.0)
    may_lead = np.zeros(count, bool)
    may_lead[positions if originals is None else originals] = True

    def join(best: Found) -> None:
        leader[best.left], score[best.left], may_lead[best.left] = best.right, best.score, False

    def settle_short_run(items: Positions, choices: Positions) -> None:
        found = match(items, choices, None)
        pairs = Found(items[found.left], choices[found.right], found.score)
        pairs = pairs.take((pairs.right < pairs.left) & (pairs.score > score[pairs.left]))
        contests = pairs.take(may_lead[pairs.left])
        followers = set()
        for item, earlier in zip(contests.left.tolist(), contests.right.tolist(), strict=True):
            if earlier not in followers:
                followers.add(item)
        may_lead[list(followers)] = False
        pairs = pairs.take(may_lead[pairs.right])
        join(pairs.take(np.diff(pairs.left, prepend=-1) > 0))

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
            found = match(later, choices, 1)
            best = Found(later[found.left], choices[found.right], found.score)
            join(best.take(best.score > score[best.left]))
        settle(later, advance)

    with progress_bar(count, label) as advance:
        settle(positions, advance)
    score[leader == positions] = 1.0
    return Leaders(leader, score)
