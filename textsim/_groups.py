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
    count: int, match: Callable[[Positions, Positions, int | None], Found], label: str | None = None
) -> Leaders:
    """Group `count` items.

    `match(items, choices, k)` gives each item's `k` best choices (all for None) that reach the threshold,
    in the order of `Matches`, as indexes into those two ascending arrays of positions.
    """
    positions = np.arange(count)
    leader = positions.copy()
    score = np.full(count, -1.0)

    def unclaimed(items: Positions) -> Positions:
        free: Positions = items[leader[items] == items]
        return free

    def settle_short_run(items: Positions, choices: Positions) -> None:
        found = match(items, choices, None)
        pairs = Found(items[found.left], choices[found.right], found.score)
        pairs = pairs.take((pairs.right < pairs.left) & (pairs.score > score[pairs.left]))
        followers, firsts = np.unique(pairs.left, return_index=True)
        for item, start, stop in zip(followers, firsts, [*firsts[1:], len(pairs.left)], strict=False):
            earlier = pairs.right[start:stop]
            leads = leader[earlier] == earlier
            best = leads.argmax()
            if leads[best]:
                leader[item], score[item] = earlier[best], pairs.score[start + best]

    def settle(items: Positions, advance: Callable[[int], object]) -> None:
        choices = unclaimed(items)
        if len(items) <= _SHORT_RUN or not len(choices):
            if len(choices):
                settle_short_run(items, choices)
            advance(len(items))
            return
        earlier, later = np.array_split(items, 2)
        settle(earlier, advance)
        choices = unclaimed(earlier)
        if len(choices):
            found = match(later, choices, 1)
            found = found.take(found.score > score[later[found.left]])
            leader[later[found.left]], score[later[found.left]] = choices[found.right], found.score
        settle(later, advance)

    with progress_bar(count, label) as advance:
        settle(positions, advance)
    score[leader == positions] = 1.0
    return Leaders(leader, score)
