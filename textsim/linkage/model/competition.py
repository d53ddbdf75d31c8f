"""Scores the candidates of two tables.

Look-alikes come to a record at random, none or several, but true partners come one to a record. So a
record's candidates compete, and a logistic model is refitted to the outcome, in turns. That is expectation
maximisation, with belief propagation on the matching as its first step (Williams and Lau, 2014).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import map_blocks
from textsim.linkage.model.candidates import Candidates
from textsim.linkage.model.features import Describer, weighted_sum
from textsim.linkage.model.records import PAIRS_IN_BLOCK, Floats, Records, Rows
from textsim.linkage.model.weights import WEIGHTS

Odds = NDArray[np.float64]

Q = dict(
    rounds=16,
    mom=0.7,
    pull=0.5,
    pullg=0.003,
    hopeless=-10,
    kth=0.05,
    knear=0.2,
    ksame=0.03,
    wt=1,
    pimax=0.98,
    ipull=0.1,
    sp=3,
    tol=1e-3,
)
_LEARNT = [name for name in WEIGHTS if name not in ("one_field", "sibling", "other_clash", "date_far")]
_LEVEL_STEPS = np.array([1, 3, 5, 7, 9], np.uint8)  # each field learns a weight for reaching each of these
_MOST_LOG_ODDS = 25
_FITTED_PAIRS = 60_000


class Pairs(NamedTuple):
    """The candidates that have a chance."""

    left: Rows
    right: Rows
    start: Floats  # the log odds by the starting weights
    features: NDArray[np.float16]  # by name in _LEARNT, and pair
    level: NDArray[np.uint8]  # by field and pair
    is_near: NDArray[np.bool_]  # they differ in nothing but spelling
    is_same: NDArray[np.bool_]  # or in nothing but weak words


class Repeats(NamedTuple):
    """For each side: how readily one of its records takes a further partner, from 0 for never to 1."""

    left: float
    right: float


def starting_weights(records: Records) -> dict[str, float]:
    return {name: each.link + records.smallness * (each.small - each.link) for name, each in WEIGHTS.items()}


def gather_pairs(
    describer: Describer, candidates: Candidates, workers: int | None, label: str | None
) -> Pairs:
    weights = starting_weights(describer.records)

    def task(start: int, stop: int) -> Pairs:
        pairs = candidates.take(slice(start, stop))
        features, level, is_possible, _ = describer.describe(pairs, *describer.compare(pairs))
        log_odds = weighted_sum(features, weights)
        is_near = (
            (features["lesser"] > 0.1)
            & (features["clash"] == 0)
            & ~features["name_conflict"]
            & ~features["name_extra"]
        )
        is_same = is_near & (features["greater"] > 0.38)
        learnt = np.array([features[name] for name in _LEARNT], np.float16)
        kept = np.flatnonzero(is_possible & (log_odds > Q["hopeless"]))
        return Pairs(
            *(array.take(kept, -1) for array in (*pairs[:2], log_odds, learnt, level, is_near, is_same))
        )

    parts = map_blocks(task, len(candidates.left), PAIRS_IN_BLOCK, workers, label) or [task(0, 0)]
    return Pairs(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class Contest:
    """Belief propagation. A pair's odds are scaled by a message from each of its records."""

    def __init__(self, left: Rows, right: Rows, repeats: tuple[Any, Any]) -> None:
        """Each of `repeats` is one number, or one for each pair."""
        self.ends, self._repeats = (left.astype(np.intp), right.astype(np.intp)), repeats
        self.messages = [np.ones(len(left)), np.ones(len(left))]

    def sweep(self, odds: Odds, eagerness: tuple[float, float]) -> Odds:
        """The pairs' probabilities. `eagerness` is what a record of each side gains by having a partner."""
        for side, records in enumerate(self.ends):
            offers = odds * self.messages[1 - side]
            rivals = np.maximum(np.bincount(records, offers)[records] - offers, 0) * eagerness[side]
            self.messages[side] = eagerness[side] * (1 + self._repeats[side] * rivals) / (1 + rivals)
        odds = offers * self.messages[1]
        return odds / (1 + odds)


def detect_repeats(pairs: Pairs) -> Repeats:
    """Whether a side's records have several partners. Learning this with the weights would run away."""
    odds, found, crowded = _odds(pairs.start), [], []
    for side, records in enumerate(pairs[:2]):
        # Only the other side is held to one partner.
        sure = records[Contest(pairs.left, pairs.right, (side == 0, side == 1)).sweep(odds, (1, 1)) > 0.8]
        surplus = len(sure) - np.count_nonzero(np.bincount(sure))
        share = max(surplus - 2, 0) / (len(sure) + 10)
        found.append(min(1, 3 * share) if share > Q["kth"] else 0)
        counts = np.bincount(records[pairs.start > 3])
        crowded.append(np.count_nonzero(counts > 1) / (np.count_nonzero(counts) + 10))
    return Repeats(1, 1) if min(crowded) > 0.12 else Repeats(*found)


def lenient(repeats: Repeats, pairs: Pairs, records: Records) -> tuple[Odds, Odds]:
    """By pair. A table that seems free of repeats may have a few, and most often it is the left one."""
    in_small_tables = 1 / (1 + records.count / 5) ** 2
    return (
        np.maximum(repeats.left, pairs.is_same * Q["ksame"]),
        np.maximum(max(repeats.right, in_small_tables), pairs.is_near * Q["knear"]),
    )


def eagerness(records: Records, contest: Contest, repeats: Repeats, probability: Odds) -> tuple[float, float]:
    """The more of a side's records have a partner, the likelier it is that the next one has."""
    matched = [np.minimum(np.bincount(ends, probability), 1).sum() for ends in contest.ends]
    left, right = (
        1 / (1 - (1 - repeat) * min((count + 1) / (size + 4), Q["pimax"]))
        for count, size, repeat in zip(matched, records.sizes, repeats, strict=True)
    )
    return left, right


def learn(records: Records, pairs: Pairs, contest: Contest, repeats: Repeats, decided: Floats) -> Odds:
    """The pairs' probabilities. `decided` is NaN, or the log odds that a reviewer has fixed."""
    step = len(pairs.left) // _FITTED_PAIRS + 1
    fields = len(pairs.level) * (len(pairs.level) > 1)
    reached = pairs.level[:fields, None, ::step] >= _LEVEL_STEPS[:, None]
    design = np.concatenate(
        [pairs.features[:, ::step], reached.reshape(-1, reached.shape[2])], dtype=np.float32
    )
    is_decided = np.flatnonzero(~np.isnan(decided))
    change, velocity = np.zeros((2, len(design)))
    eager, log_odds = (1.3, 1.3), pairs.start
    for turn in range(Q["rounds"]):
        odds = _odds(log_odds)
        odds[is_decided] = np.exp(decided[is_decided])
        contest.sweep(odds, eager)
        probability = contest.sweep(odds, eager)
        if turn == Q["rounds"] - 1 or (turn and np.abs(velocity).max() < Q["tol"]):
            break
        eager = eagerness(records, contest, repeats, probability)

        # One step of Newton's method. A crowd of ties counts as one pair, or it would drag the cut-off up.
        expected = odds / (1 + odds)
        crowds = np.maximum(*(np.bincount(ends, expected)[ends[::step]] for ends in contest.ends))
        counts, expected = step / np.maximum(crowds, 1) ** Q["wt"], expected[::step]
        ridge = np.full(len(design), Q["pull"] * (1 + Q["pullg"] * probability.sum()))
        ridge[0] *= Q["ipull"]
        ridge += Q["sp"] * records.smallness
        scaled = design * np.sqrt(counts * expected * (1 - expected), dtype=np.float32)
        slope = design @ (counts * (probability[::step] - expected)).astype(np.float32) - ridge * change
        newton = np.linalg.solve(scaled @ scaled.T + np.diag(ridge), slope)
        # Most of what a turn could learn is hidden from it, so it moves slowly. Momentum makes up for that.
        velocity = newton / max(1, np.abs(newton).max() / 3) + Q["mom"] * velocity * (turn > 1)
        change += velocity
        learnt = change.astype(np.float32)
        log_odds = pairs.start + (learnt @ design if step == 1 else _apply(learnt, pairs))
    return probability


def _apply(weights: Floats, pairs: Pairs) -> Floats:
    """`weights @ design`, without a design matrix of every pair."""
    total = np.zeros(len(pairs.left), np.float32)
    for weight, feature in zip(weights, pairs.features, strict=False):
        total += weight * feature.astype(np.float32)
    by_level = weights[len(_LEARNT) :].reshape(-1, len(_LEVEL_STEPS)) @ (
        _LEVEL_STEPS[:, None] <= np.arange(10)
    )
    for table, level in zip(by_level, pairs.level, strict=False):
        total += table.take(level)
    return total


def _odds(log_odds: Floats) -> Odds:
    return np.exp(np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS), dtype=np.float64)
