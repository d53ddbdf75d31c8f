"""A record's candidates compete for it, by belief propagation on the matching (Williams and Lau, 2014)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.model.census import Census
from textsim.linkage.model.records import Floats, Rows

Odds = NDArray[np.float64]

_MOST_LOG_ODDS = 25
_SURE, _STRONG_LOG_ODDS = 0.8, 3
_LEAST_SURPLUS = 0.05  # of the sure pairs. A few are look-alikes, and allowing for them would cost recall.
_REPEATS_PER_SURPLUS = 2
_CROWDED = 0.12  # the share of records with several strong candidates, on both sides, in many to many
# The least repeats: a left record's with a pair that is the same, a right one's with a pair that is near,
# and a right one's with any pair in a very small table.
_WHERE_SAME, _WHERE_NEAR, _WHERE_SMALL = 0.03, 0.2, 0.4
_MOST_MATCHED = 0.98  # the share of a side


class Drawn(NamedTuple):
    """The records that a sample was drawn around. Their rivals, and the rivals of those, are all in it."""

    by_record: NDArray[np.bool_]
    share: float  # of the tables' records


class Repeats(NamedTuple):
    """For each side: how readily one of its records takes a further partner, from 0 for never to 1."""

    left: float
    right: float

    def by_pair(
        self, is_near: NDArray[np.bool_], is_same: NDArray[np.bool_], census: Census
    ) -> tuple[Odds, Odds]:
        """A table that seems free of repeats may have a few, and most often it is the left one."""
        right = max(self.right, _WHERE_SMALL * (2 * census.smallness - 1))
        return np.maximum(self.left, is_same * _WHERE_SAME), np.maximum(right, is_near * _WHERE_NEAR)


def message(rivals: Any, gain: float, repeats: Any) -> Any:
    """From a record to a pair, given the sum of its other offers. It takes arrays, or Spark's columns."""
    rivals = rivals * gain
    return gain * (1 + repeats * rivals) / (1 + rivals)


def among_drawn(records: NDArray[Any], drawn: Drawn | None) -> NDArray[np.bool_] | slice:
    """Selects the pairs whose end in `records` was drawn."""
    return slice(None) if drawn is None else drawn.by_record[records]


class Contest:
    """A pair's odds are scaled by a message from each of its two records, which tells of its other offers."""

    def __init__(self, left: Rows, right: Rows, repeats: tuple[Any, Any]) -> None:
        """Each of `repeats` is one number, or one for each pair."""
        self.ends, self._repeats = (left.astype(np.intp), right.astype(np.intp)), repeats
        self.messages = [np.ones(len(left)), np.ones(len(left))]
        self.gains = [1.0, 1.0]  # for each side: the odds on a record's having a partner, over their prior

    def sweep(self, odds: Odds) -> Odds:
        """The pairs' probabilities."""
        for side, (records, gain) in enumerate(zip(self.ends, self.gains, strict=True)):
            offers = odds * self.messages[1 - side]
            rivals = np.maximum(np.bincount(records, offers)[records] - offers, 0)
            self.messages[side] = message(rivals, gain, self._repeats[side])
        odds = offers * self.messages[1]
        return odds / (1 + odds)

    def expect(
        self, probability: NDArray[Any], repeats: Repeats, sizes: list[int], drawn: Drawn | None = None
    ) -> None:
        """The more of a side's records have a partner, the likelier it is that the next one has."""
        for side, (records, repeat, size) in enumerate(zip(self.ends, repeats, sizes, strict=True)):
            own = among_drawn(records, drawn)
            matched = float(np.minimum(np.bincount(records[own], probability[own]), 1).sum())
            self.gains[side] = 1 / (
                1
                - (1 - repeat)
                * min((matched + 1) / (size * (drawn.share if drawn else 1) + 4), _MOST_MATCHED)
            )


def as_odds(log_odds: Floats) -> Odds:
    odds: Odds = np.exp(log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS), dtype=np.float64)
    return odds


def detect_repeats(left: Rows, right: Rows, log_odds: Floats, drawn: Drawn | None = None) -> Repeats:
    """Whether a side's records have several partners. Learning this along with the weights would run away."""
    odds, found, crowded = as_odds(log_odds), [], []
    for side, records in enumerate((left, right)):
        # Only the other side is held to one partner.
        is_sure, own = (
            Contest(left, right, (side == 0, side == 1)).sweep(odds) > _SURE,
            among_drawn(records, drawn),
        )
        sure = records[own][is_sure[own]]
        surplus = (len(sure) - int(np.count_nonzero(np.bincount(sure))) - 2) / (len(sure) + 10)
        found.append(min(1.0, _REPEATS_PER_SURPLUS * surplus) if surplus > _LEAST_SURPLUS else 0.0)
        counts = np.bincount(records[own][log_odds[own] > _STRONG_LOG_ODDS])
        crowded.append(np.count_nonzero(counts > 1) > _CROWDED * (np.count_nonzero(counts) + 10))
    return Repeats(1, 1) if all(crowded) else Repeats(*found)
